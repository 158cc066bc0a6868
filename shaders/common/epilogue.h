/* The bias and the activation of <xd/epilogue.h>, for the arithmetic of real.h or complex.h. */

const int BY_ROW = 1, RELU = 1, LEAKY_RELU = 2, CLAMP = 3;

stored activated(GemmArgs p, stored x) {
#ifndef COMPLEX
    stored first = FROM_WIDE(EPILOGUE(p).first), second = FROM_WIDE(EPILOGUE(p).second);
    if (ACTIVATION == RELU)
        return x > zero() ? x : zero();
    if (ACTIVATION == LEAKY_RELU)
        return x > zero() ? x : first * x;
    if (ACTIVATION == CLAMP) {
        x = x > first ? x : first;
        return x < second ? x : second;
    }
#endif
    return x;
}

/* What to store at (row, col) of the launch's C, once all of its k has been merged into x. */
stored finished(GemmArgs p, stored x, int row, int col) {
    if (BIAS + ACTIVATION == 0 || EPILOGUE(p).unfinished != 0)
        return x;
    if (BIAS == 0)
        return activated(p, x);
    PRECISE stored biased = add(x, load_bias(EPILOGUE(p).bias + (BIAS == BY_ROW ? row : col)));
    return activated(p, biased);
}
