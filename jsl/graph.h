/* graph.h: a job's graph, drawn. */
#pragma once
#include "jsl/job.h"

char *jsl_graph_text(const JslJob *job);
char *jsl_graph_dot(const JslJob *job);
