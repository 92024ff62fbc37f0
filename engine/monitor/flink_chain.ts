// A task of Flink's as its chain of operators. A task counts only the rows that cross the network, so the rows are the
// operators' own. The clocks are the task's: Flink keeps none for an operator.
import type { OperatorInput, SubtaskInput } from "../formats/recording.ts";

type Known = number | null;

/** What one reader knows of a task. A `key` is an operator's name as that reader's metrics spell it. */
export interface Task {
  id: string;
  name: string;
  /** The name with each character spelled as in a key. */
  spelledName: string;
  keys: string[];
  /** The ids of the tasks that feed it. Undefined where the graph is not known. */
  inputs: string[] | undefined;
  maxParallelism?: number;
  /** Each has the task's own counters. */
  subtasks: SubtaskInput[];
  rowsOf(key: string, subtask: number): { rows_in: Known; rows_out: Known };
  pendingOf(key: string | undefined): Known;
}

interface Member {
  name: string;
  key: string | undefined;
  feeder: Member | undefined;
}

/** Long.MIN_VALUE and MAX_VALUE stand for "none yet" and "ended". */
export const realTime = (timeMs: Known): Known => (Math.abs(timeMs ?? 0) < 9e15 ? timeMs : null);

/** Prometheus's reporter turns a space into an underscore. */
function kindOf(name: string): string {
  if (/^Source(\b|_)/.test(name)) return "source";
  const [first] = name.split(/ -> |____/);
  return /^Sink(\b|_)|:[ _](Writer|(Global[ _])?Committer)$/.test(first) ? "sink" : "task";
}

/** A name reads "a -> b -> (c, d -> e)". An operator's own may hold any of those signs, so they are found by their keys. */
function membersOf({ name, spelledName, keys }: Task): Member[] {
  const longestFirst = keys.toSorted((a, b) => b.length - a.length);
  const members: Member[] = [];
  const forks: (Member | undefined)[] = [];
  let feeder: Member | undefined;
  for (let at = 0; at < name.length; at++) {
    const key = longestFirst.find((one) => spelledName.startsWith(one, at));
    if (key !== undefined) {
      feeder = { name: name.slice(at, at + key.length), key, feeder };
      members.push(feeder);
      at += key.length - 1;
    } else if (name[at] === "(") forks.push(feeder);
    else if (name[at] === "," && forks.length > 0) feeder = forks.at(-1);
    else if (name[at] === ")") forks.pop();
  }
  const isWhole = keys.length > 0 && keys.every((key) => members.some((member) => member.key === key));
  return isWhole ? members : [{ name, key: undefined, feeder: undefined }];
}

/** A repeated name gets the start of its task's id, and within one task a number. */
function renameRepeats(named: { name: string; id: string }[]): string[] {
  const seen = new Map<string, number>();
  return named.map(({ name, id }) => {
    const elsewhere = named.some((other) => other.name === name && other.id !== id);
    const stem = elsewhere ? `${name} (${id.slice(0, 6)})` : name;
    const count = (seen.get(stem) ?? 0) + 1;
    seen.set(stem, count);
    return count > 1 ? `${stem} #${count}` : stem;
  });
}

function subtasksOf(task: Task, member: Member, members: Member[]): SubtaskInput[] {
  const { key } = member;
  if (key === undefined) return task.subtasks;
  const isFirst = member === members[0];
  // Operators of one name share one set of metrics, and there is no telling whose it is.
  const isShared = members.some((other) => other !== member && other.key === key);
  return task.subtasks.map((own, at) => {
    const rows = isShared ? { rows_in: isFirst ? own.rows_in : null, rows_out: null } : task.rowsOf(key, at);
    const { idle_ms, backpressured_ms } = own;
    return isFirst ? { ...own, ...rows } : { idle_ms, backpressured_ms, ...rows };
  });
}

/** Which operators of a chain feed the next task is not told. Those at its ends that are no sinks are taken to. */
function outletsOf(members: Member[]): Member[] {
  const giving = members.filter(({ name }) => kindOf(name) !== "sink");
  const ends = giving.filter((member) => !members.some(({ feeder }) => feeder === member));
  return ends.length > 0 ? ends : [giving.at(-1) ?? members[members.length - 1]];
}

export function flinkOperators(tasks: Task[]): OperatorInput[] {
  const chainNames = renameRepeats(tasks);
  const chains = new Map(tasks.map((task) => [task.id, membersOf(task)]));
  const all = [...chains].flatMap(([id, members]) => members.map((member) => ({ member, name: member.name, id })));
  const unique = renameRepeats(all);
  const names = new Map(all.map(({ member }, at) => [member, unique[at]]));
  const nameOf = (member: Member): string => names.get(member) ?? member.name;

  return tasks.flatMap((task, at) => {
    const members = chains.get(task.id) ?? [];
    const fromOthers = (task.inputs ?? []).flatMap((id) => outletsOf(chains.get(id) ?? []));
    return members.map((member): OperatorInput => {
      const kind = kindOf(member.name);
      const feeders = member.feeder ? [member.feeder] : fromOthers;
      return {
        name: nameOf(member),
        chain: chainNames[at],
        kind,
        inputs: task.inputs === undefined ? [] : feeders.map(nameOf),
        lag_rows: task.pendingOf(member.key),
        max_parallelism: task.maxParallelism,
        subtasks: subtasksOf(task, member, members).map((one) => (kind === "source" ? { ...one, rows_in: null } : one)),
      };
    });
  });
}
