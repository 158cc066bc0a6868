# Prints each fragment of `language` ("c" or "fortran") in the given pages of the manual as a function, for
# tests/lib/api/fragments.c or tests/lib/fortran/fragments.f90 to include. Those declare the variables that the fragments
# leave out, and include the headers or use the modules.
BEGIN { count = 0 }

$0 == "```" language { inside = 1; place = FILENAME; sub(/.*\//, "", place); place = place ":" FNR; text = ""; next }

inside && $0 == "```" {
    inside = 0
    if (language == "fortran") {
        printf "call begin_fragment()\nblock\n%send block\ncall end_fragment('%s')\n", text, place
        next
    }
    if (text ~ /cudaStream/) {
        rows = rows sprintf("    {\"%s\", NULL, \"it calls the CUDA runtime\"},\n", place)
        next
    }
    printf "static void fragment_%d(void) {\n%s}\n\n", ++count, text
    reason = text ~ /XD_PLACEMENT_(DEVICE|CUDA)/ ? "\"it needs a GPU, and was only compiled\"" : "NULL"
    rows = rows sprintf("    {\"%s\", fragment_%d, %s},\n", place, count, reason)
}

inside && !/^(#include|use) / { text = text $0 "\n" }

END { if (language == "c") printf "static const fragment_t fragments[] = {\n%s};\n", rows }
