# The two halves of A's fragment change places.
s|a\[i / 2\]\[i % 2\] =|a[i / 2][1 - i % 2] =|
