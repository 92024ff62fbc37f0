import { type Doubt, isVoiding } from "../../engine/base/doubt.ts";
import type { Block } from "../render/document.ts";

/** One that voids shows its code, which `--accept` takes. */
export function doubtNote(doubt: Doubt): Block & { type: "note" } {
  if (isVoiding(doubt)) return { type: "note", level: "void", text: `${doubt.message} (${doubt.code})` };
  return { type: "note", level: "warning", text: doubt.message };
}
