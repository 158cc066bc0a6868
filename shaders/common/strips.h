/* Moves panels of operands whose leading dimensions are known only at run time, from global memory
 * to registers, and from there to shared memory. A panel is `width` elements wide in the direction
 * in which its operand is contiguous. The block's threads cover a strip of it at a time. So each
 * thread needs one address for a strip, and reaches all else by constant offsets. */

const int WIDTH_A = A_ALONG_K != 0 ? BK : BM, HEIGHT_A = A_ALONG_K != 0 ? BM : BK;
const int WIDTH_B = B_ALONG_K != 0 ? BK : BN, HEIGHT_B = B_ALONG_K != 0 ? BN : BK;

/* The threads that read side by side. jit/gpu/stack/tile.c pads the panels to suit. */
const int ABREAST_A = WIDTH_A % 16 == 0 ? 16 : WIDTH_A % 8 == 0 ? 8 : WIDTH_A;
const int ABREAST_B = WIDTH_B % 16 == 0 ? 16 : WIDTH_B % 8 == 0 ? 8 : WIDTH_B;

const int STRIPS_A = (HEIGHT_A * ABREAST_A + SLOT_THREADS - 1) / SLOT_THREADS;
const int STRIPS_B = (HEIGHT_B * ABREAST_B + SLOT_THREADS - 1) / SLOT_THREADS;

/* The elements that a thread holds: those of A's panel, and then those of B's. */
const int HELD_A = STRIPS_A * (WIDTH_A / ABREAST_A);
const int HELD_BOTH = HELD_A + STRIPS_B * (WIDTH_B / ABREAST_B);

/* Where a thread's elements lie in a panel: `reads` of them in each strip, from (x, y) on. */
struct Strips {
    int count, reads, height;
    int x, y, x_step, y_step;
    int first; /* in the thread's registers */
};

Strips strips_of(int side, int thread) {
    Strips s;
    s.x_step = side == SIDE_A ? ABREAST_A : ABREAST_B;
    s.y_step = SLOT_THREADS / s.x_step;
    s.x = int(uint(thread) % uint(s.x_step));
    s.y = int(uint(thread) / uint(s.x_step));
    s.count = side == SIDE_A ? STRIPS_A : STRIPS_B;
    s.reads = (side == SIDE_A ? WIDTH_A : WIDTH_B) / s.x_step;
    s.height = side == SIDE_A ? HEIGHT_A : HEIGHT_B;
    s.first = side == SIDE_A ? 0 : HELD_A;
    return s;
}

/* Fetches `steps` steps of the lines. Beyond them `held` keeps its values, unless it `pads`. */
void fetch_strips(Lines lines, int side, int steps, bool pads, int thread,
                  INOUT stored held[HELD_BOTH]) {
    Strips s = strips_of(side, thread);
    int width = (is_along_k(side) ? steps : lines.count) - s.x;
    int height = (is_along_k(side) ? lines.count : steps) - s.y;
    place from = lines.origin + (s.y * lines.ld + s.x);
    UNROLL for (int j = 0; j < s.count; j++) {
        UNROLL for (int i = 0; i < s.reads; i++) {
            int at = s.first + j * s.reads + i;
            if (pads)
                held[at] = padding(side);
            if (i * s.x_step < width && j * s.y_step < height)
                held[at] =
                    side == SIDE_A ? load_a(from + i * s.x_step) : load_b(from + i * s.x_step);
        }
        from += s.y_step * lines.ld;
    }
}

void store_strips(int side, int thread, INOUT stored held[HELD_BOTH]) {
    Strips s = strips_of(side, thread);
    int panel = side == SIDE_A ? 0 : PANEL_A, pitch = side == SIDE_A ? PITCH_A : PITCH_B;
    UNROLL for (int j = 0; j < s.count; j++) {
        UNROLL for (int i = 0; i < s.reads; i++) {
            int x = s.x + i * s.x_step, y = s.y + j * s.y_step;
            if ((j + 1) * s.y_step <= s.height || y < s.height)
                panels[panel + (is_along_k(side) ? x * pitch + y : y * pitch + x)] =
                    held[s.first + j * s.reads + i];
        }
    }
}
