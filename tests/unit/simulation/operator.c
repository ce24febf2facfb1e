#include "tests/unit/simulation/operator.h"

#include "common/limits.h"
#include "tests/unit/simulation/promises.h"

static GPtrArray *goals;

static Parameter *parameter_new(const char *name, char *value, bool identifying)
{
    Parameter *parameter = message_new(&parameter__descriptor);
    set_string(&parameter->name, name);
    set_string(&parameter->value, value);
    parameter->identity = identifying ? g_strdup(value) : NULL;
    g_free(value);
    return parameter;
}

static Launch *launch_of(const Goal *goal)
{
    Launch *launch = message_new(&launch__descriptor);
    set_binary(&launch->bundle, goal->job->bundle.data, goal->job->bundle.len);
    launch->origin->job_file = g_strdup("/job.xml");
    APPEND(launch->inputs, parameters, parameter_new("goal", g_strdup_printf("%u", goal->number), true));
    if (world.stormy && one_in(2))
        APPEND(launch->inputs, parameters, parameter_new("timeout", g_strdup_printf("%ums", between(1, LEASE)), false));
    launch->environment = world.local ? message_new(&environment__descriptor) : NULL;
    const StepModel *step = any_of(goal->job->steps);
    if (world.stormy && goal->execution_id && one_in(12))
        APPEND(launch, rerun_steps, g_strdup(step->id));
    else if (world.stormy && goal->execution_id && one_in(12))
        APPEND(launch, skip_steps, g_strdup(step->id));
    launch->restart_of = one_in(2) ? goal->execution_id : 0;
    return launch;
}

static Request *request_new(const Goal *goal, Request__Verb verb)
{
    Request *request = message_new(&request__descriptor);
    request->protocol = PROTOCOL_VERSION;
    request->id = random_id64();
    request->verb = verb;
    request->patience = one_in(2) ? LEASE : 0;
    request->force = verb == REQUEST__VERB__STOP && one_in(2);
    if (verb == REQUEST__VERB__DRAIN)
        request->name = g_strdup(((const Supervisor *)any_of(cluster.workers))->model.name);
    else if (verb == REQUEST__VERB__LAUNCH)
        request->launch = launch_of(goal);
    else
        request->execution_id = goal->execution_id;
    promises_note_request(request);
    return request;
}

static void repeat(void *subject, void *unused)
{
    Goal *goal = subject;
    if (goal->pending)
        client_send(&goal->client, NULL, goal->pending);
    after(LEASE, NULL, repeat, goal, NULL);
}

static void ask(void *subject, void *request)
{
    Goal *goal = subject;
    SET_MESSAGE(goal->pending, request);
    client_send(&goal->client, NULL, request);
}

static void ask_soon(Goal *goal, Request__Verb verb)
{
    g_autoptr(Request) request = request_new(goal, verb);
    after(between(0, LEASE / 4), NULL, ask, goal, request);
}

static void hear(void *subject, void *message)
{
    Goal *goal = subject;
    const Response *response = message;
    trace_message("told to", goal->client.process.name, response);
    promises_check_response(response);
    if (!goal->pending || response->id != goal->pending->id)
        return;
    g_clear_pointer(&goal->pending, message_free);
    const ExecutionInfo *info = response->execution;
    goal->execution_id = info ? info->execution_id : 0;
    if (info && status_is_running(info->batch_status))
        ask_soon(goal, REQUEST__VERB__STATUS);
    else if (response->outcome == RESPONSE__OUTCOME__ALREADY_COMPLETED ||
             (response->message && strstr(response->message, "was abandoned")))
        goal->done = true;
    else
        ask_soon(goal, REQUEST__VERB__LAUNCH);
}

void operator_meddle(Goal *goal, Request__Verb verb)
{
    g_autoptr(Request) request = request_new(goal, verb);
    client_send(&goal->client, NULL, request);
}

static void goal_clear(void *goal)
{
    message_free(((Goal *)goal)->pending);
}

void operators_begin(void)
{
    goals = world_list();
}

void operator_start(const JobModel *job, bool buggy)
{
    Goal *goal = WORLD_NEW(Goal);
    *goal = (Goal){.client.hear = hear, .number = goals->len + 1, .job = job, .buggy = buggy, .targets = world_list()};
    goal->calls = world_list();
    goal->recorded = world_list();
    g_snprintf(goal->client.process.name, sizeof goal->client.process.name, "operator%u", goal->number);
    g_ptr_array_add(goals, world_keep(goal, goal_clear));
    ask_soon(goal, REQUEST__VERB__LAUNCH);
    after(LEASE / 4, NULL, repeat, goal, NULL);
}

const GPtrArray *operator_goals(void)
{
    return goals;
}

Goal *goal_of(const Inputs *inputs)
{
    return goals->pdata[g_ascii_strtoull(inputs->parameters[0]->value, NULL, 10) - 1];
}
