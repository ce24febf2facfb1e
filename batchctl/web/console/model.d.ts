// What the console reads of the API's answers. openapi.json has them whole.

type Status = "STARTING" | "STARTED" | "STOPPING" | "STOPPED" | "FAILED" | "COMPLETED" | "ABANDONED";

/** Has an ISO 8601 time for each of its beginning and its end that has come. */
interface Span {
  startTime: string | null;
  endTime: string | null;
}

interface Fault {
  class: string;
  message: string;
  file?: string;
  line?: number;
  record?: string;
}

interface Metrics {
  readCount: number;
  writeCount: number;
  filterCount: number;
  readSkipCount: number;
  processSkipCount: number;
  writeSkipCount: number;
}

interface Partition extends Span {
  partition: number;
  batchStatus: Status;
  worker: string | null;
  attempts: number;
  metrics: Metrics;
  error: Fault | null;
}

interface Step extends Span {
  stepName: string;
  batchStatus: Status;
  exitStatus: string | null;
  error: Fault | null;
  metrics: Metrics;
  partitions: Partition[];
  worker: string | null;
  progress: number;
  partitionCount: number;
  partitionsCompleted: number;
}

interface Execution extends Span {
  executionId: number;
  instanceId: number;
  jobName: string;
  batchStatus: Status;
  exitStatus: string | null;
  createTime: string;
  parameters: Record<string, string>;
  error: Fault | null;
  steps: Step[];
  launchedBy: string | null;
  skippedSteps: string[];
  rerunSteps: string[];
  restartable: boolean;
  waitingFor: string | null;
}

interface Instance {
  executionIds: number[];
}

interface Job {
  jobName: string;
  instanceCount: number;
  lastExecutionId: number;
  lastLaunchTime: string | null;
  deployedAs: string[];
  lastStatus: Status | null;
  lastSuccessTime: string | null;
}

interface WorkerInfo {
  name: string;
  host: string;
  slots: number;
  busy: number;
  labels: string[];
  joinTime: string;
  draining: boolean;
}

interface LogLine {
  logTime: string;
  worker: string;
  stepName: string | null;
  partition: number | null;
  text: string;
}

interface Sample {
  sampleTime: string;
  readCount: number;
  writeCount: number;
}

interface StepActivity {
  stepName: string;
  samples: Sample[];
  rejects: Fault[];
}

interface QueueEntry {
  executionId: number;
  jobName: string;
  createTime: string;
  stepName: string | null;
  tasks: number;
  waitingFor: string;
}

interface Overview {
  workers: number;
  slots: number;
  tasksRunning: number;
  tasksQueued: number;
  queue: QueueEntry[];
  executions: { batchStatus: Status; count: number }[];
}

interface Transition {
  kind: "next" | "end" | "fail" | "stop";
  on: string | null;
  to: string | null;
  restart: string | null;
}

interface JobElement {
  id: string;
  kind: "step" | "flow" | "split" | "decision";
  parent: string | null;
  artifacts: string[];
  partitioned: boolean;
  transitions: Transition[];
}

interface Parameter {
  name: string;
  type: "text" | "int" | "decimal" | "date" | "bool" | "file";
  isRequired: boolean;
  isIdentifying: boolean;
  isSecret: boolean;
  defaultValue: string | null;
  pattern: string | null;
  description: string | null;
}

interface Outline {
  jobName: string;
  declaresParameters: boolean;
  parameters: Parameter[];
  elements: JobElement[];
}

interface Session {
  version: string;
  local: boolean;
  readOnly: boolean;
  directory: string | null;
}

/** One stay on a page. The signal is aborted when it ends. */
interface Visit {
  root: HTMLElement;
  subject: string;
  query: URLSearchParams;
  session: Session;
  signal: AbortSignal;
}

/** What an element may hold. Strings and numbers always become text. */
type Content = Node | string | number | null | undefined | false | Content[];
