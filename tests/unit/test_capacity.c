/* What a peer can make the coordinator, or a link, hold. */
#include <zmq.h>

#include "common/backlog.h"
#include "common/program.h"
#include "coordinator/capacity.h"

#define JOB "<job id='j' version='2.0'><step id='s'><batchlet ref='b'/></step></job>"

static const Now now = {1, 1};
static const uint8_t storage_key[32];
static char *no_variables[] = {NULL};

typedef struct {
    GHashTable *environments;
    GBytes *peer;
    Core *core;
} Fixture;

G_GNUC_PRINTF(1, 2) static void log_nothing(const char *format, ...)
{
}

static void save_nothing(void *data, const void *record)
{
}

static void set_up(Fixture *fixture, const void *row)
{
    fixture->environments = g_hash_table_new(g_int64_hash, g_int64_equal);
    fixture->peer = g_bytes_new_static("peer", 4);
    CoreOptions options = {.lease = 1000,
                           .storage_key = storage_key,
                           .environment = no_variables,
                           .environments = fixture->environments,
                           .random = random_id,
                           .log = log_nothing};
    fixture->core = core_new(&options, &(Findings)FINDINGS__INIT, now);
}

static void tear_down(Fixture *fixture, const void *row)
{
    core_free(fixture->core);
    g_bytes_unref(fixture->peer);
    g_hash_table_unref(fixture->environments);
}

static Request *request_new(Request__Verb verb)
{
    Request *request = message_new(&request__descriptor);
    request->verb = verb;
    return request;
}

/* Leaves the job waiting for a worker, as execution 1. */
static void launch(Fixture *fixture)
{
    BundleFile file = BUNDLE_FILE__INIT;
    Bundle bundle = BUNDLE__INIT;
    bundle.job_path = file.path = "j.xml";
    file.content = (Binary){strlen(JOB), (uint8_t *)JOB};
    bundle.n_files = 1;
    bundle.files = &(BundleFile *){&file};
    Request *request = request_new(REQUEST__VERB__LAUNCH);
    request->launch = message_new(&launch__descriptor);
    request->launch->bundle.data = g_bytes_unref_to_data(message_pack(&bundle), &request->launch->bundle.len);
    request->patience = 1;
    core_hear_operator(fixture->core, fixture->peer, request, now);
    Effects effects = core_take_effects(fixture->core, save_nothing, NULL);
    Query *query = g_ptr_array_steal_index(effects.queries, 0);
    query->findings = message_new(&findings__descriptor);
    core_hear_findings(fixture->core, query, now);
    g_ptr_array_unref(effects.queries);
    g_ptr_array_unref(effects.letters);
}

/* Asserts how many letters there are, and unpacks the last. */
static void *last_letter(Fixture *fixture, guint count, const ProtobufCMessageDescriptor *type)
{
    Effects effects = core_take_effects(fixture->core, save_nothing, NULL);
    g_autoptr(GPtrArray) letters = effects.letters;
    g_ptr_array_unref(effects.queries);
    g_assert_cmpuint(letters->len, ==, count);
    GBytes *frame = ((Letter *)letters->pdata[count - 1])->frame;
    return message_unpack(type, g_bytes_get_data(frame, NULL), g_bytes_get_size(frame));
}

static const struct Flood {
    const char *path;
    Request__Verb verb;
    unsigned held;
    size_t name_size;
    Response__Outcome outcome;
} floods[] = {
    {"/capacity/waiters", REQUEST__VERB__STATUS, MAX_WAITERS - 1, 0, RESPONSE__OUTCOME__UNAVAILABLE},
    {"/capacity/reads", REQUEST__VERB__LOGS, MAX_WAITING_READS, 0, RESPONSE__OUTCOME__UNAVAILABLE},
    {"/capacity/changes", REQUEST__VERB__PURGE, MAX_WAITING_CHANGES + 1, 0, RESPONSE__OUTCOME__UNAVAILABLE},
    {"/capacity/request-size", REQUEST__VERB__JOBS, 0, MAX_PLAIN_REQUEST_SIZE, RESPONSE__OUTCOME__INVALID},
};

/* The launch is a waiter itself, and one change is under way beside those that wait. */
static void check_flood(Fixture *fixture, const void *row)
{
    const struct Flood *flood = row;
    launch(fixture);
    for (unsigned id = 0; id <= flood->held; id++) {
        Request *request = request_new(flood->verb);
        request->id = id;
        request->execution_id = request->patience = 1;
        request->name = g_strnfill(flood->name_size, 'x');
        core_hear_operator(fixture->core, fixture->peer, request, now);
    }
    g_autoptr(Response) refusal = last_letter(fixture, 1, &response__descriptor);
    g_assert_cmpuint(refusal->id, ==, flood->held);
    g_assert_cmpint(refusal->outcome, ==, flood->outcome);
}

static void join(Fixture *fixture, uint64_t session, char *taken_name)
{
    g_autoptr(FromWorker) message = message_new(&from_worker__descriptor);
    message->protocol = PROTOCOL_VERSION;
    message->session = session;
    message->heartbeat = message_new(&heartbeat__descriptor);
    message->heartbeat->name = taken_name;
    core_hear_worker(fixture->core, fixture->peer, message, now);
}

static void test_workers(Fixture *fixture, const void *row)
{
    join(fixture, 1, g_strnfill(MAX_HEARTBEAT_SIZE, 'x'));
    g_autoptr(ToWorker) too_large = last_letter(fixture, 1, &to_worker__descriptor);
    g_assert_nonnull(strstr(too_large->dismissal, "limit of 1048576 bytes"));
    for (int i = 1; i <= MAX_WORKERS; i++)
        join(fixture, (uint64_t)i, g_strdup_printf("%d", i));
    g_autoptr(ToWorker) welcome = last_letter(fixture, MAX_WORKERS, &to_worker__descriptor);
    g_assert_null(welcome->dismissal);
    join(fixture, MAX_WORKERS + 1, g_strdup("one more"));
    g_autoptr(ToWorker) too_many = last_letter(fixture, 1, &to_worker__descriptor);
    g_assert_nonnull(strstr(too_many->dismissal, "limit of 10000 workers"));
}

static void test_unpacking(void)
{
    g_autoptr(Value) value = message_new(&value__descriptor);
    for (int i = 0; i < 1000; i++)
        APPEND(value, members, (Binary){0});
    g_autoptr(GBytes) packed = message_pack(value);
    size_t size = 0;
    const void *data = g_bytes_get_data(packed, &size);
    g_assert_null(message_unpack_within(&value__descriptor, data, size, 2 * size));
    g_autoptr(Value) whole = message_unpack_within(&value__descriptor, data, size, MEBIBYTE);
    g_assert_cmpuint(whole->n_members, ==, 1000);
}

static void test_backlog(void)
{
    void *context = zmq_ctx_new(), *sender = zmq_socket(context, ZMQ_PAIR), *receiver = zmq_socket(context, ZMQ_PAIR);
    g_assert_cmpint(zmq_bind(receiver, "inproc://backlog"), ==, 0);
    g_assert_cmpint(zmq_connect(sender, "inproc://backlog"), ==, 0);
    g_autoptr(GBytes) frame = g_bytes_new_take(g_malloc0(MEBIBYTE), MEBIBYTE);
    Backlog *backlog = backlog_new();
    size_t sent = 0;
    for (; !backlog_is_full(backlog); sent++)
        g_assert_true(backlog_send(backlog, sender, frame));
    g_assert_cmpuint(sent, ==, MAX_MESSAGE_SIZE / MEBIBYTE);
    while (sent--)
        g_assert_cmpint(zmq_recv(receiver, &(char){0}, 1, 0), ==, MEBIBYTE);
    g_assert_true(backlog_is_empty(backlog));
    backlog_release(backlog);
    zmq_close(sender);
    zmq_close(receiver);
    zmq_ctx_term(context);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(floods); i++)
        g_test_add(floods[i].path, Fixture, &floods[i], set_up, check_flood, tear_down);
    g_test_add("/capacity/workers", Fixture, NULL, set_up, test_workers, tear_down);
    g_test_add_func("/capacity/unpacking", test_unpacking);
    g_test_add_func("/capacity/backlog", test_backlog);
    return g_test_run();
}
