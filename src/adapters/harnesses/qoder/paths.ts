/** Some versions keep a session's title and working directory in this file. */
export function getMetadataPath(transcriptPath: string): string {
  return transcriptPath.replace(/\.jsonl$/, "-session.json");
}
