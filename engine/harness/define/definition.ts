// What a benchmark file declares. The types lie with the package's declarations, so that they are written once.
export type * from "../../../bin/definition.d.cts";
