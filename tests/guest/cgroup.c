/* Reads the CPU quota from files that are laid out as each kind of machine has them. */
#include "registry/host/cgroup.h"
#include "tests/support/test.h"

static char root[] = "/tmp/xd-cgroup-XXXXXX";

/* A mount's line with the other controllers, as a machine with both versions has it first. */
#define OTHERS "3 1 0:1 / @/cpuset rw - cgroup cgroup rw,cpuset\n4 1 8:1 / / rw - ext4 /dev/a rw\n"

static const struct {
    const char *cgroup, *mountinfo;
    const char *files[4][2];
    int cpus;
} machines[] = {
    /* Version 2: no quota, a fraction, and an ancestor that is stricter than the group. */
    {"0::/job\n", "5 1 0:2 / @ rw - cgroup2 none rw\n", {{"job/cpu.max", "max 100000\n"}}, 0},
    {"0::/\n", "5 1 0:2 / @ rw - cgroup2 none rw\n", {{"cpu.max", "150000 100000\n"}}, 2},
    {"0::/job/step\n",
     "5 1 0:2 / @ rw shared:9 master:1 - cgroup2 cgroup2 rw,nsdelegate\n",
     {{"job/cpu.max", "150000 50000\n"}, {"job/step/cpu.max", "800000 100000\n"}},
     3},
    /* Version 1: beside an empty version 2, and with no quota. */
    {"3:cpuset:/other\n2:cpu,cpuacct:/job\n0::/\n",
     OTHERS "5 1 0:2 / @/cpu rw - cgroup cgroup rw,cpu,cpuacct\n6 1 0:3 / @ rw - cgroup2 x rw\n",
     {{"cpu/job/cpu.cfs_quota_us", "400000\n"},
      {"cpu/job/cpu.cfs_period_us", "100000\n"},
      {"cpuset/job/cpu.cfs_quota_us", "1\n"},
      {"cpuset/job/cpu.cfs_period_us", "100000\n"}},
     4},
    {"2:cpu:/\n",
     "5 1 0:2 / @ rw - cgroup cgroup rw,cpu\n",
     {{"cpu.cfs_quota_us", "-1\n"}, {"cpu.cfs_period_us", "100000\n"}},
     0},
    /* A container sees its own group at the mount point, whose name here has a blank. */
    {"2:cpu:/docker/a\\x2db\n",
     "5 1 0:2 /docker/a\\134x2db @/c\\040pu ro - cgroup cgroup rw,cpu\n",
     {{"c pu/cpu.cfs_quota_us", "1000\n"}, {"c pu/cpu.cfs_period_us", "100000\n"}},
     1},
    /* What is mounted is another group, whose name only begins alike. */
    {"0::/job2\n", "5 1 0:2 /job @ rw - cgroup2 none rw\n", {{"cpu.max", "1 1\n"}}, 0},
    /* The process lies outside its namespace, whose quota is not its own. */
    {"0::/../other\n", "5 1 0:2 / @ rw - cgroup2 none rw\n", {{"cpu.max", "1 1\n"}}, 0},
    /* Files that make no sense. */
    {"0::/\n", "5 1 0:2 / @ rw - cgroup2 none rw\n", {{"cpu.max", "100000 0\n"}}, 0},
    {"\n:\n0::/", "\n - \n5 - cgroup2\n1 2 3 4 5\n", {{"cpu.max", "1 1\n"}}, 0},
};

TEST(each_layout_gives_its_quota) {
    assert_non_null(mkdtemp(root));
    assert_int_equal(xd_cgroup_cpus(root), 0);
    for (int i = 0; i < COUNT(machines); i++) {
        write_under(root, "cgroup", machines[i].cgroup);
        write_under(root, "mountinfo", machines[i].mountinfo);
        for (int j = 0; j < COUNT(machines[i].files) && machines[i].files[j][0]; j++)
            write_under(root, machines[i].files[j][0], machines[i].files[j][1]);
        const int cpus = xd_cgroup_cpus(root);
        remove_tree(root);
        if (cpus != machines[i].cpus)
            fail_msg("machine %d has %d CPUs, not %d", i, cpus, machines[i].cpus);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_layout_gives_its_quota)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
