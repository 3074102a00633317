/** Reports that `done` of `total` units of the work named by `step` are complete. */
export type ProgressCallback = (step: string, done: number, total: number) => void;
