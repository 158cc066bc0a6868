/* A plugin whose constructor calls its host back, while dlopen holds the dynamic loader's lock. */
void in_constructor(void);

__attribute__((constructor)) static void construct(void) {
    in_constructor();
}
