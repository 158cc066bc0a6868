# The last row is left out, but only where there are 49.
/^const bool SCALED/i\
#define find_job(p, ...) find_job((p.m -= FIXED_M == 49, p), __VA_ARGS__)
