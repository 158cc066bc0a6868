# Julia's products on the drop-in, through libblastrampoline. Usage: julia julia.jl LIBXDBLAS
using Libdl, LinearAlgebra

@assert BLAS.lbt_forward(ARGS[1]) > 0
for T in (Float32, Float64, ComplexF32, ComplexF64)
    # Small integers, so that every sum is exact.
    exact(m, n) = [T <: Real ? mod(3i + j, 7) : mod(3i + j, 7) + mod(i, 3) * im for i in 1:m, j in 1:n]
    a, b, x = exact(11, 13), exact(13, 5), vec(exact(13, 1))
    for _ in 1:20
        @assert T.(a) * T.(b) == a * b
        @assert T.(a) * T.(x) == a * x
        @assert triu(BLAS.syrk('U', 'N', one(T), T.(a))) == triu(a * transpose(a))
    end
end
for count in (1, 2)
    BLAS.set_num_threads(count)
    @assert ccall(dlsym(dlopen(ARGS[1]), :xd_get_num_threads), Cint, ()) == count
end
# What xd lacks stays with Julia's own BLAS and LAPACK.
@assert [2.0 1; 1 3] \ [3.0, 4] ≈ [1, 1]
@assert dot([1.0im, 2], [3.0, 4im]) == 5im
