import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../engine/base/errors.ts";
import { readText } from "../../engine/base/files.ts";
import { type LoadShard, loadShardSchema } from "../../engine/formats/load_shard.ts";
import { checked, parseJson } from "../../engine/formats/stored.ts";

export const SHARD_FILE = "load_shard.json";

/** Empty where none of these is the folder of a load's shard. */
export async function readShards(paths: string[]): Promise<LoadShard[]> {
  const files = paths.map((path) => (path.endsWith(SHARD_FILE) ? path : join(path, SHARD_FILE)));
  if (!files.some(existsSync)) return [];
  const other = paths.find((_, at) => !existsSync(files[at]));
  if (other !== undefined)
    throw new InputError(
      `Cannot join ${other}: it has no ${SHARD_FILE}, so that shard is missing. Run the load again.`,
    );
  return Promise.all(files.map(async (file) => checked(loadShardSchema, parseJson(await readText(file), file), file)));
}
