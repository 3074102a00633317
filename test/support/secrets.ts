/** Fake credentials, assembled from parts so that secret scanners do not report them. */
export const buildBody = (length: number) => "Zq7x".repeat(length).slice(0, length);
export const buildKey = (...prefix: string[]) => prefix.join("") + buildBody(36);
export const buildPemLine = (edge: string) => `-----${edge} RSA ${["PRIVATE", "KEY"].join(" ")}-----`;
export const LETTERS = "Zqxv".repeat(3);
export const SECRET_FRAGMENT = /Zq7x|ZQ7X|Zqxv/;
