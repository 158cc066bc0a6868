/* The xd command's reader of shapes. */
#include "tests/support/test.h"

#include "tools/command/shape_list.h"

static shape_list_t list;

/* The shapes, each with a bar after it; or the line and the cause. */
static const char *read_bytes(const char *bytes, size_t size) {
    static char text[1024];
    memset(&list, 0, sizeof list);
    *text = '\0';
    if (!read_shape_list(&list, "list", bytes, size))
        snprintf(text, sizeof text, "%d: %s", list.line, list.fault);
    for (int i = 0; !*list.fault && i < list.count && i < 4; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s|",
                 shape_text(&list.entries[i].shape));
    return text;
}

static const char *read_text(const char *text) {
    return read_bytes(text, strlen(text));
}

static const char *const alike[] = {
    "5,13,23\n4,4,4",
    "5;13;23\r\n4;4;4\r\n",
    "5\t13\t23\r4\t4\t4\r",
    "5x13x23\n\n \n4X4X4\n5x13x23\n",
    " 5 x 13 x 23 # oxygen\n4*4*4,NN,F64",
    "5\u00d713\u00d723\n4\u00a04 4",
    "\ufeffm,n,k\n5,13,23\n,,\n4,4,4,\n",
    "sep=;\nShapes of run 7\n\nM;N;K\n5,0;13;23\n4;4;4.0\n",
    "2026 results\n3 of 5\nk, n ,\"m\"\n23, 13 ,\"5\"\nk,n,m\n4,4,4\n",
    "# k m n\n23 5 13\n4x4x4\n",
    "My shape list\n\"5x13x23\"\nm=4 n=4 k=4 double\n",
    "Shape\n5x13x23\n4x4x4\n",
    "id,MxNxK,note\n1,5x13x23,\"a, \"\"b\"\"\"\n2,4 x 4 x 4,c;d\n",
    ",m,n,k,type\n0,5,13,23,\n1,4,4,4,Float64\n",
};

TEST(a_list_reads_the_same_however_it_is_saved) {
    static const char both[] = "f64 NN 5x13x23|f64 NN 4x4x4|";
    for (int i = 0; i < COUNT(alike); i++)
        assert_string_equal(read_text(alike[i]), both);
    static const uint16_t wide[] = u"\ufeffm\tn\tk\r\n5\t13\t23\r\n4\t4\t4";
    assert_string_equal(read_bytes((const char *)wide, sizeof wide - 2), both);
}

TEST(a_shape_has_all_its_options) {
    static const char shape[] = "c32 CT 5x13x23 lda=32 ldc=8 alpha=-2.5 beta=0|";
    assert_string_equal(read_text("5x13x23,ct,c32,lda=32,ldc=8,alpha=-2.5,beta=0"), shape);
    assert_true(list.entries[0].has_beta);
    assert_string_equal(read_text("Type;TransA;transb;m;n;k;lda;ldb;ldc;alpha;beta;origin\n"
                                  "C32;c;t;5;13;23;32;;8;\u22122,5;0;x\n"),
                        shape);
    assert_string_equal(list.note, "passing over the columns \"origin\"");
    assert_string_equal(
        read_text("the program's own 1 2 3\n"
                  "XD INFO[3]: event=registry configs=1\n"
                  "XD INFO[3]: event=call type=f64 trans=NN mnk=4x0x4 ld=4,4,4 alpha=1 beta=0\n"
                  "XD INFO[3]: event=fft type=c32 trans=FT mnk=16384x1x15 ld=16384,1,16384 alpha=1 "
                  "beta=0\n"
                  "[1,0]<stderr>:XD INFO[0]: event=shape type=c32 trans=CT mnk=5x13x23 "
                  "ld=32,13,8 alpha=-2,5 beta=0 tier=llvm reason=\"k=1\"\n"),
        shape);
    assert_string_equal(list.note, "passing over 1 line not from xd's trace");
}

TEST(a_fault_has_its_line_and_its_cause) {
    static const char *const cases[][2] = {
        {"", "0: it holds no shape"},
        {"m,n,k\n", "0: it holds no shape"},
        {"4,4,4\r\n\r\n5,5\r\n", "3: k is missing"},
        {"4,4\n5,5,5\n", "1: k is missing"},
        {"l3,13,13\n5,5,5\n", "1: \"l3\" is not a size"},
        {"4,4,4\ntotal\n", "2: \"total\" is not a size"},
        {"4,-4,4", "1: n is \"-4\", but must be a whole number"},
        {"4,0,4", "1: n is \"0\""},
        {"4x4x4.5", "1: k is \"4.5\""},
        {"1,024,64", "1: n is \"024\""},
        {"m;n;k\n1.000;4;4", "2: m is \"1.000\""},
        {"4x4x2147483648", "1: k is \"2147483648\""},
        {"4,4,4,1000", "1: \"1000\" is a fourth number"},
        {"4x4x4 f32 f64", "1: type is given twice"},
        {"4x4x4 type=f65", "1: type is \"f65\", but must be f64"},
        {"4x4x4 gamma=1", "1: nothing is called \"gamma\""},
        {"9x4x4 lda=8", "1: lda is 8, but must be at least 9"},
        {"m,n,k,trans\n4,4,4,NX", "2: trans is \"NX\""},
        {"m,n,k,beta\n4,4,4,0,5", "2: the header has only 4 columns"},
        {"m,n,k\n4,,4", "2: n is missing"},
        {"m,n,k\n4,4,\"4", "2: a quote is not closed"},
        {"XD INFO[0]: event=shape mnk=4x4x4 ld=4,4,4", "1: the line is cut short"},
    };
    for (int i = 0; i < COUNT(cases); i++)
        expect_text(read_text(cases[i][0]), cases[i][1]);
    expect_text(read_bytes("PK\3\4\0\0", 6), "0: it is not text");
}

TEST(a_list_beyond_the_limits_is_refused) {
    char *text = calloc(MAX_LIST_BYTES + 1, 1);
    size_t size = 0;
    for (int i = 1; text && i <= MAX_SHAPES; i++)
        size += (size_t)sprintf(text + size, "%dx2x2 alpha=2\n%dx2x2 alpha=3\n", i, i);
    read_bytes(text, size);
    assert_int_equal(list.count, MAX_SHAPES);
    size += (size_t)snprintf(text + size, 8, "1x1x1");
    expect_text(read_bytes(text, size), "20001: there are more than 10000 different shapes");
    expect_text(read_bytes(text, MAX_LIST_BYTES + 1), "0: it is larger than 16 MB");
    free(text);
}

TEST(a_mangled_list_gives_valid_shapes_or_a_cause) {
    static const char letters[] = "0123456789xX,;\t \"\r\n#=.-mnk\xc3\xff";
    for (int i = 0; i < by_effort(300, 2000, 50000); i++) {
        char text[128];
        const int size = snprintf(text, sizeof text, "%s", alike[i % COUNT(alike)]);
        for (int changes = random_between(1, 4); changes > 0; changes--)
            text[random_between(0, size - 1)] = letters[random_between(0, COUNT(letters) - 1)];
        read_bytes(text, (size_t)size);
        assert_true(*list.fault || list.count > 0);
        for (const entry_t *e = list.entries; e < list.entries + list.count; e++)
            assert_true(e->shape.m > 0 && e->shape.n > 0 && e->shape.k > 0 &&
                        e->shape.ldc >= e->shape.m);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_reads_the_same_however_it_is_saved),
        cmocka_unit_test(a_shape_has_all_its_options),
        cmocka_unit_test(a_fault_has_its_line_and_its_cause),
        cmocka_unit_test(a_list_beyond_the_limits_is_refused),
        cmocka_unit_test(a_mangled_list_gives_valid_shapes_or_a_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
