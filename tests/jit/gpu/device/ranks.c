/* The launchers' variables, by which a rank chooses its GPU. */
#include "registry/base/settings.h"
#include "tests/support/test.h"

static xd_settings_t settings;

/* Each launcher runs within a Slurm job, whose own variables it leaves behind. */
static void expect_ranks(const char *rank, const char *local_rank) {
    assert_int_equal(clearenv(), 0);
    setenv("SLURM_PROCID", "0", 1);
    setenv("SLURM_LOCALID", "0", 1);
    setenv(rank, "13", 1);
    setenv(local_rank, "5", 1);
    xd_settings_read(&settings);
    assert_int_equal(settings.rank, 13);
    assert_int_equal(settings.local_rank, 5);
}

TEST(each_launcher_is_known) {
    expect_ranks("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK");
    expect_ranks("PMI_RANK", "MPI_LOCALRANKID");
    expect_ranks("PALS_RANKID", "PALS_LOCAL_RANKID");
    expect_ranks("FLUX_TASK_RANK", "FLUX_TASK_LOCAL_ID");
    expect_ranks("SLURM_PROCID", "SLURM_LOCALID");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_launcher_is_known)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
