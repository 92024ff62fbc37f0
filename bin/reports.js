// `weir-bench/reports` for plain Node.
import { tsImport } from "tsx/esm/api";

export const { compareReports, readReport } = await tsImport("../reports/mod.ts", {
  parentURL: import.meta.url,
  tsconfig: false,
});
