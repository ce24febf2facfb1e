/* The coordinator's core, in a cluster of models and in virtual time. simulation/README.md says how it works. */
#include <signal.h>
#include <unistd.h>

#include "tests/unit/simulation/faults.h"
#include "tests/unit/simulation/promises.h"
#include "tests/unit/simulation/storage.h"

/* By then every instance must have been completed or abandoned. */
enum { LONGEST_RUN = 300 * LEASE };

static int first_seed = 1, seed_count = 400;
static gboolean tracing;
static char last_words[128];

static void start_cluster(void)
{
    static const char *const names[] = {"ash", "birch", "cedar"}, *const hosts[] = {"north", "south"};
    cluster = (Cluster){world_list(), world_list()};
    world.local = one_in(6);
    world.replicated = !world.local && one_in(4);
    coordinator_start("primary");
    if (!world.local && one_in(2))
        coordinator_start("standby");
    for (unsigned i = 0, count = world.local ? 1 : between(1, G_N_ELEMENTS(names)); i < count; i++) {
        WorkerModel model = {.name = names[i], .host = hosts[i % 2], .labelled = i == 0, .resident = world.local};
        model.slots = between(1, 3);
        worker_start(&model);
    }
}

static void start_operators(void)
{
    operators_begin();
    const JobModel *job = NULL;
    for (unsigned i = 0, count = between(1, 3); i < count; i++) {
        job = job && !one_in(3) ? job : job_invent(i);
        operator_start(job, one_in(3));
    }
}

static bool is_all_quiet(void)
{
    bool quiet = !world.stormy, led = false;
    FOR_EACH (const Goal, goal, operator_goals())
        quiet &= goal->done;
    if (!quiet)
        return false;
    FOR_EACH (const Supervisor, worker, cluster.workers)
        quiet &= worker->client.process.dead || !worker->attempts->len;
    FOR_EACH (const Coordinator, coordinator, cluster.coordinators) {
        quiet &= !coordinator->core || core_is_idle(coordinator->core);
        led |= coordinator->core != NULL;
    }
    return quiet && led;
}

static void simulate(uint32_t seed)
{
    g_snprintf(last_words, sizeof last_words, "seed %u has failed; replay it with --seeds 1 --from %u --trace\n", seed,
               seed);
    world_begin(seed, tracing);
    promises_begin();
    storage_begin();
    start_cluster();
    faults_begin();
    start_operators();
    while (!is_all_quiet()) {
        PROMISE(world.now < LONGEST_RUN, "the faults are long over, and the work has not ended");
        world_turn();
    }
    promises_check_leftovers();
    world_end();
}

static void test_promises_hold(void)
{
    for (int i = 0; i < seed_count; i++)
        simulate((uint32_t)(first_seed + i));
}

static void name_the_seed(int number)
{
    ssize_t written = write(STDERR_FILENO, last_words, strlen(last_words));
    _exit(written > 0 ? 128 + number : 1);
}

/* The sanitizers end with abort() too, so that their failures name the seed. */
const char *__asan_default_options(void); // NOLINT(bugprone-reserved-identifier)
const char *__asan_default_options(void)  // NOLINT(bugprone-reserved-identifier)
{
    return "abort_on_error=1";
}

const char *__ubsan_default_options(void); // NOLINT(bugprone-reserved-identifier)
const char *__ubsan_default_options(void)  // NOLINT(bugprone-reserved-identifier)
{
    return __asan_default_options();
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const GOptionEntry options[] = {
        {"seeds", 0, 0, G_OPTION_ARG_INT, &seed_count, "How many seeds to run", "COUNT"},
        {"from", 0, 0, G_OPTION_ARG_INT, &first_seed, "The first of them", "SEED"},
        {"trace", 0, 0, G_OPTION_ARG_NONE, &tracing, "Print every message, record and fault", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_parse(context, &argc, &argv, &error);
    g_assert_no_error(error);
    (void)signal(SIGABRT, name_the_seed);
    (void)signal(SIGTRAP, name_the_seed);
#ifndef __SANITIZE_ADDRESS__
    (void)signal(SIGSEGV, name_the_seed);
#endif
    g_test_add_func("/simulation/promises-hold", test_promises_hold);
    return g_test_run();
}
