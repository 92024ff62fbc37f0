// The types of `weir-bench/reports`. The source infers them from its schemas, whose comments explain each field.
// They are spelled out here so that a user's compiler reads no library, and `testing/public_types.ts` keeps them equal.

type Direction = "higher" | "lower";
type Interval = [number, number];
type Doubt = { code: string; message: string; count?: number | undefined; effect?: "notes" | "voids" | undefined };
type Shard = { index: number; count: number };
type Identity = { benchmark: string; params: Record<string, string>; mode: string };
type Place = { name: string; file: string | null; line: number | null };

type Metric = {
  unit: string;
  direction: Direction;
  direction_unknown?: boolean | undefined;
  score: number | null;
  interval: Interval | null;
  forks: number[][];
  summary: { count: number; standard_deviation: number } | null;
};

type PipelineSummary = {
  offered_rate_rows_per_second: number;
  throughput_rows_per_second: number | null;
  cpu_time_ns_per_row: number | null;
  event_time_latency_p50_ms: number | null;
  event_time_latency_p95_ms: number | null;
  event_time_latency_p99_ms: number | null;
  event_time_latency_max_ms: number | null;
  latency_growth_ratio: number | null;
  backlog_growth_ms_per_second: number | null;
  samples: number;
  complete_samples: number;
  sustainable_samples: number;
  keeps_up_samples: number;
};

type ForkEvidence = {
  warmup_scores: number[];
  wall_ms: number[];
  cpu_ms: number[];
  gc_ms: number[];
  run_queue_ms: (number | null)[];
  other_load_cores: (number | null)[];
  deoptimisations: (number | null)[];
};

interface Result extends Identity, Metric {
  histograms?: [value: number, count: number][][][] | undefined;
  secondary: Record<string, Metric>;
  warnings: Doubt[];
  unread_getters?: string[] | undefined;
  failure: { cause: string; location: string | null } | null;
  stands_for?: string | undefined;
  profiled: string | null;
  threshold_percent: number | null;
  node_args: string[] | null;
  node_args_by_fork?: string[][] | undefined;
  pairing?: string | undefined;
  unaffected?: boolean | undefined;
  pipeline: PipelineSummary | null;
  evidence: ForkEvidence[] | null;
}

type Environment = {
  dirty: boolean | null;
  runtime: string | null;
  v8: string | null;
  flags: string[] | null;
  platform: string | null;
  cpu_model: string | null;
  cores: number | null;
  cpu_quota_cores: number | null;
  memory_bytes: number | null;
  runner: string | null;
  reference_loop_ns: number | null;
};

export type Report = {
  kind: "report";
  version: 1;
  created_at: string | null;
  commit: string | null;
  committed_at?: string | undefined;
  branch?: string | undefined;
  environment: Environment;
  warnings: Doubt[];
  results: Result[];
  shard?: Shard | undefined;
  name_suffix?: string | undefined;
};

interface ComparisonRow extends Identity {
  metric: string;
  unit: string;
  direction: Direction;
  baseline_score: number | null;
  candidate_score: number | null;
  /** Candidate ÷ baseline. */
  ratio: number | null;
  /** Positive is favourable, here and in the interval. */
  change_percent: number | null;
  interval_percent: Interval | null;
  threshold_percent: number;
  verdict: "failed" | "worse" | "inconclusive" | "better" | "equivalent" | "incomparable";
  weak: boolean;
  allowed: boolean;
  reason: string | null;
}

interface Gain extends Place {
  baseline_ns: number;
  candidate_ns: number;
  gained_ns: number;
  source_changed?: boolean | undefined;
  file_changed?: boolean | undefined;
  changed_caller?: Place | undefined;
}

interface Explanation extends Identity {
  baseline_ns?: number | undefined;
  candidate_ns?: number | undefined;
  functions: Gain[];
}

export type Comparison = {
  kind: "comparison";
  version: 1;
  method: "stored" | "paired" | "capacity";
  confidence_percent: number | null;
  threshold_percent: number;
  baseline: { commit: string | null; environment: Environment };
  candidate: { commit: string | null; environment: Environment };
  warnings: Doubt[];
  results: ComparisonRow[];
  added: Identity[];
  removed: Identity[];
  explanations?: Explanation[] | undefined;
  shard?: Shard | undefined;
};

interface CompareOptions {
  /** The smallest change that matters: 5 for stored results and 2 for paired ones. A benchmark's own comes first. */
  thresholdPercent?: number;
  /** Fork i of each side ran in turns with the other. */
  paired?: boolean;
  /** The number of rows in the whole suite, when these reports hold only part of it. */
  rowsJudged?: number;
  /** Benchmarks whose slowdown is intended. */
  allow?: RegExp;
  /** The codes of doubts that are to note only. */
  accept?: string[];
}

/** Gives a verdict for each metric of each benchmark, worst first. */
export function compareReports(baseline: Report, candidate: Report, options?: CompareOptions): Comparison;

/** Reads a report, a run folder, or the results of JMH, Go, hyperfine or vitest, or custom JSON. Several are merged. */
export function readReport(...paths: string[]): Promise<Report>;

// biome-ignore lint/complexity/noUselessEmptyExport: without it, a declaration file exports all that it declares.
export {};
