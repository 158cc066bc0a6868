# Writes a periodic unit cube of n x n x n hexahedra in Gmsh's format 2.2. Usage: awk -v n=N -f mesh.awk
function node(i, j, k) {
    return 1 + i + (n + 1) * (j + (n + 1) * k)
}

# A corner of a face that is normal to `axis`, at `level` along it.
function corner(axis, level, u, v) {
    return axis == 0 ? node(level, u, v) : axis == 1 ? node(u, level, v) : node(u, v, level)
}

function square(axis, level, u, v) {
    return corner(axis, level, u, v) " " corner(axis, level, u + 1, v) " " \
        corner(axis, level, u + 1, v + 1) " " corner(axis, level, u, v + 1)
}

BEGIN {
    print "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n7\n3 1 \"fluid\""
    for (face = 0; face < 6; face++)
        printf "2 %d \"periodic_%d_%s\"\n", 2 + face, int(face / 2), face % 2 ? "r" : "l"
    print "$EndPhysicalNames\n$Nodes\n" (n + 1) ^ 3
    for (k = 0; k <= n; k++)
        for (j = 0; j <= n; j++)
            for (i = 0; i <= n; i++)
                printf "%d %.17g %.17g %.17g\n", node(i, j, k), i / n, j / n, k / n
    print "$EndNodes\n$Elements\n" 6 * n * n + n ^ 3
    for (j = 0; j < n; j++)
        for (i = 0; i < n; i++) {
            for (face = 0; face < 6; face++)
                print ++count, 3, 2, 2 + face, 2 + face, square(int(face / 2), face % 2 * n, i, j)
            for (k = 0; k < n; k++)
                print ++count, 5, 2, 1, 1, square(2, k, i, j), square(2, k + 1, i, j)
        }
    print "$EndElements"
}
