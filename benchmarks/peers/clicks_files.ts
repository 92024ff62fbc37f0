// A day of a site's clicks and a table of its users, as CSV files, written once and kept beside the dependencies.
import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { WEIR_ROOT, writeBuilt } from "../../engine/runtime/build/build_folder.ts";
import { seededRandom } from "../../engine/stats/random.ts";

const CLICKS = 3_000_000;
const USERS = 90_000;
const FOLDER = join(WEIR_ROOT, "node_modules/.cache/weir-peers");
const WRITTEN_AT_ONCE = 10_000;
const DAY_MS = 86_400_000;
const SEGMENTS = 37;
const SECTIONS = ["news", "shop", "help", "blog", "account"];

const random = seededRandom(1);
const below = (limit: number): number => Math.floor(random() * limit);
const userAt = (index: number): string => `u${100_000 + 7 * index}`;

/** One line in 50 has a quoted cell. */
function click(index: number): string {
  const time = new Date(Date.UTC(2026, 0) + Math.floor((index * DAY_MS) / CLICKS)).toISOString();
  const page = below(50) === 0 ? `"/search?q=${below(900)},red"` : `/${SECTIONS[below(5)]}/${below(5000)}`;
  const country = below(40);
  const code = String.fromCharCode(65 + (country % 26), 65 + ((country * 7) % 23));
  return [time, userAt(below(USERS)), code, page, below(2000), below(10_000) / 100].join(",");
}

function written(name: string, header: string, count: number, lineAt: (index: number) => string): string {
  const path = join(FOLDER, name);
  if (existsSync(path)) return path;
  mkdirSync(FOLDER, { recursive: true });
  const draft = `${path}.${process.pid}`;
  appendFileSync(draft, `${header}\n`);
  for (let from = 0; from < count; from += WRITTEN_AT_ONCE)
    appendFileSync(draft, Array.from({ length: WRITTEN_AT_ONCE }, (_, at) => `${lineAt(from + at)}\n`).join(""));
  renameSync(draft, path);
  return path;
}

export const clicksFile = (): string => written("clicks.csv", "time,user,country,page,ms,amount", CLICKS, click);

export const usersFile = (): string =>
  written(
    "users.csv",
    "user,segment,age",
    USERS,
    (index) => `${userAt(index)},segment ${index % SEGMENTS},${18 + (index % 60)}`,
  );

export type JobName = "fewKeys" | "manyKeys" | "manyKeysHourly" | "lookup" | "written";
type Outcomes = Record<JobName, { lines: number; sum: number }>;

/** Each job's lines and the sum of their last column, by a plain reading. They are kept, since each fork needs them. */
export function trueOutcomes(): Outcomes {
  const path = join(FOLDER, "clicks.outcomes");
  if (existsSync(path)) return JSON.parse(readFileSync(path, "utf8"));
  const [countries, users, userHours] = [new Set(), new Set(), new Set()];
  const all = { amount: 0 };
  const slow = { count: 0, amount: 0, seconds: 0 };
  for (const line of readFileSync(clicksFile(), "latin1").trimEnd().split("\n").slice(1)) {
    const cells = line.split(",");
    const [time, user, country] = cells;
    const [ms, amount] = cells.slice(-2).map(Number);
    users.add(user);
    userHours.add(time.slice(11, 13) + user);
    all.amount += amount;
    if (ms <= 500) continue;
    countries.add(country);
    slow.count++;
    slow.amount += amount;
    slow.seconds += ms / 1000;
  }
  const outcomes: Outcomes = {
    fewKeys: { lines: countries.size, sum: slow.amount },
    manyKeys: { lines: users.size, sum: all.amount },
    manyKeysHourly: { lines: userHours.size, sum: all.amount },
    lookup: { lines: SEGMENTS, sum: all.amount },
    written: { lines: slow.count, sum: slow.seconds },
  };
  writeBuilt(path, JSON.stringify(outcomes));
  return outcomes;
}
