/** Masks secrets that their own format or position identifies: provider keys, private keys, URLs, headers, commands. */
import { isNonSecretValue, isPasswordLike, isRandomToken, MASK } from "./values.ts";

interface Rule {
  /** Captures the text to keep, then the secret. */
  pattern: RegExp;
  /** Rejects a match whose value is not a secret. */
  isSecret?: (value: string) => boolean;
}

interface RuleGroup {
  /** A cheap test that every match of `rules` also passes. Most text fails it, and skips the group. */
  trigger: RegExp;
  rules: Rule[];
}

const stripQuotes = (value: string): string => value.replace(/^["']|["']$/g, "");
const isLiteralValue = (value: string): boolean => !isNonSecretValue(stripQuotes(value));
const isLiteralPassword = (value: string): boolean => isLiteralValue(value) && isPasswordLike(stripQuotes(value));
const isRandomLiteral = (value: string): boolean => isLiteralValue(value) && isRandomToken(value);

/** Prefixes of publishable keys, API object IDs, digests and content addresses. */
const PUBLIC_PREFIX =
  /^(?:(?:pk|pub|public|cs|msg|req|resp|call|chatcmpl|(?:srv)?toolu|ses|prt|sha\d+|md5)[_-]|0x|Qm|AAAA)/;
const KEY_PREFIX = /^(?:[a-z]{2,10}[_-])?(?:sk|pat|key|secret|token|oauth|api|live)[_-](?:\w{1,4}-)?[\da-f-]{32,}$/;

function isUnlabelledKey(value: string): boolean {
  if (PUBLIC_PREFIX.test(value)) return false;
  // Hexadecimal text is a hash unless its prefix says otherwise.
  if (KEY_PREFIX.test(value) || /^SK[\da-f]{32}$/.test(value)) return true;
  const caseChangeCount = value.match(/[a-z\d][A-Z]/g)?.length ?? 0;
  return caseChangeCount >= value.length / 10 && /[a-z]/.test(value) && /\d/.test(value) && isRandomToken(value);
}

/** A key starts at a token boundary, or after an escaped newline as in JSON that a tool printed. */
const PROVIDER_KEY =
  /(?:(?<![\w-])|(?<=\\[nrt]|[=:]-))(?:sk-[\w-]{20,}|[rs]k_(?:live|test)_\w{16,}|(?:gh[opusr]|npm|hf|gsk|r8|whsec|sbp|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|ntn|pplx|rubygems|pul|tvly|rnd|nfp|napi|PMAK|NRAK|CFPAT)[_-][A-Za-z\d]{20}[\w-]*|(?:github_pat_|gl(?:pat|rt|dt|ptt|oas|cbt)-|gl(?:sa|c)_(?=[A-Za-z\d]{20})|xai-(?=[A-Za-z\d]{20})|pypi-Ag|dckr_(?:pat|oat)_|GOCSPX-|hv[sbr]\.|ya29\.|sb_secret_|tskey-[a-z]+-|nvapi-|figd_|sntry[su]_|lsv2_(?:pt|sk)_|pscale_(?:tkn|pw|oauth)_|sq0(?:atp|csp)-|xkeysib-|ATATT3|ATCTT3|ATBB|AKCp|ops_eyJ|fm2_|1\/\/0(?=\w{30})|dp\.(?:pt|st|ct|sa)\.(?:\w{1,20}\.)?)[\w=-]{16,}|dapi[\da-f]{32}|re_[A-Za-z\d]{8}_[A-Za-z\d]{24}\b|x(?:ox[abcdeoprs]|app)-[\w-]{10,}|A(?:KIA|SIA)[A-Z\d]{16,}|AIza[\w-]{30,}|pat[A-Za-z\d]{14}\.[\da-f]{64}|AGE-SECRET-KEY-1\w{50,}|SG\.[\w-]{16,}\.[\w-]{16,}|(?:bot)?\d{8,10}:AA[\w-]{30,}|(?:sk\.)?eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?|[MNO][A-Za-z\d]{23,25}\.[\w-]{6}\.[\w-]{27,}|[\da-f]{32}-us\d{1,2}\b|[\w~.]{3}\dQ~[\w~.-]{31,34})/g;
/** `sk-` also starts kebab-case names, such as `sk-learn-pipeline-example`; the rest are documentation's placeholders. */
const PROVIDER_KEY_LOOKALIKE = /^sk(?:-[a-z]{1,14})+$|[xX]{12}|EXAMPLE$/;
/** PROVIDER_KEY has many alternatives, so it is tried only within these runs. */
const LONG_RUN = /[\w.~/:=\\-]{16,}/g;

function maskProviderKeys(text: string): string {
  return text.replace(LONG_RUN, (run) =>
    run.replace(PROVIDER_KEY, (key) => (PROVIDER_KEY_LOOKALIKE.test(key) ? key : MASK)),
  );
}

const UNLABELLED_KEYS: RuleGroup = {
  trigger: /[\w-]{32}/,
  rules: [
    {
      // A long random word, unless it is part of a path or of base64 data, or is labelled as an ID or digest.
      pattern:
        /((?<![\w/.+:-])|(?<=\\[nrt]))(?=[\w-]{32})(?<!(?:id|hash|sum|digest|etag|nonce|signature|cursor|pub(?:lic)?[_ -]?key|ssh-\w{3,7}|nistp\d{3})["']?[ :=]{1,3}["']?|-----\s{1,2}|[A-Za-z\d+/]{16}\s{1,2})([\w-]{32,512})(?![\w+/=-]|\.\w|\n[A-Za-z\d+/]{16})/gi,
      isSecret: isUnlabelledKey,
    },
  ],
};

const PRIVATE_KEYS: RuleGroup = {
  trigger: /PRIVATE KEY|Private-Lines/,
  rules: [
    {
      // Without an END line, the body is the base64 lines that follow, after any line number or diff marker.
      pattern:
        /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----|Private-Lines: \d+)((?:(?!-----BEGIN )[\s\S]){16,16384}?(?=-----END )|(?:(?:[\s#>-]|\\[nr]|\d{1,7}[\t→:|]){0,40}[A-Za-z\d+/=]{16,})+(?:\s[A-Za-z\d+/]+=+)?)/g,
    },
  ],
};

const PRIVATE_KEY_TAILS: RuleGroup = {
  trigger: /-----END [A-Z ]{0,30}PRIVATE KEY/,
  rules: [
    {
      pattern: /((?<![A-Za-z\d+/=]))((?:[A-Za-z\d+/=]{1,80}\s{1,8}){1,200}(?=-----END [A-Z ]{0,30}PRIVATE KEY))/g,
    },
  ],
};

const URLS: RuleGroup = {
  trigger: /:\/\/|@(?:tcp|unix)\(/,
  rules: [
    {
      pattern: /(:\/\/[^\s:/@]{0,128}:)(?!\d{1,5}\/)(\S{1,256}?)(?=@[^\s@/]{0,256}(?:[\s/]|$))/g,
      isSecret: isLiteralValue,
    },
    { pattern: /(:\/\/)([\w-]{24,256})(?=(?::[\w-]{0,20})?@)/g, isSecret: isRandomLiteral },
    { pattern: /([?&](?:sig|appid|(?:X-\w{1,10}-)?Signature)=)([\w%+/=-]{24,})/gi },
    {
      pattern:
        /(hooks\.slack\.com\/\w{1,12}\/|discord(?:app)?\.com\/api\/webhooks\/|webhook\.office\.com\/\w{1,12}\/|(?:infura\.io|alchemy\.com)\/v\d\/)([\w/@-]{16,})/g,
      isSecret: isLiteralValue,
    },
    // The DSN of Go's MySQL driver has no scheme.
    { pattern: /(\w:)([^\s:@]{1,128})(?=@(?:tcp|unix)\()/g, isSecret: isLiteralValue },
  ],
};

const HEADERS: RuleGroup = {
  trigger: /bearer|auth|cookie|credential|login\(/i,
  rules: [
    {
      pattern: /(\bBearer\s{1,8}|\bAuthorization\\?["']?[:,=] ?\\?["']?[A-Za-z-]{3,16} )([\w.~+/=:-]{8,})/gi,
      isSecret: (value) => isLiteralValue(value) && (/\d|=$/.test(value) || isRandomToken(value)),
    },
    {
      pattern: /(\bCookie["']?: {0,4}["']?)([\w.-]{1,64}=[^\n"']{16,})/gi,
      isSecret: (value) => /=[\w%+/.:-]{12}/.test(value),
    },
    {
      // A user name and password pair, as in `auth=("admin", "…")` or `SetBasicAuth("admin", "…")`.
      pattern:
        /((?:auth|credentials?|login)\w{0,20} ?[=:]? ?[([]["'][^"'\n]{1,80}["'], ?["'])([^"'\n]{4,256})(?=["'])/gi,
      isSecret: isLiteralPassword,
    },
  ],
};

const COMMANDS: RuleGroup = {
  trigger: /\s-[abkNpPSuUw-]|\|\s?(?:sudo )?chpasswd|\| ?[\w ]{0,30}(?:secret|env add)/,
  rules: [
    {
      // Short options that take a password, by program.
      pattern:
        /( (?:-p(?<=\b(?:mysql\w{0,8}|mariadb[\w-]{0,8}|7za?|(?:un)?rar) [^\n;&|]{0,200})|-p(?<=\bsshpass -p) ?|-p(?<=\b(?:login|mongo\w{0,8}|cqlsh|cypher-shell) [^\n;&|]{0,200}) |-P(?<=\b(?:sqlcmd|bcp|[oi]sql|mosquitto_\w{3}|ipmitool|(?:un)?zip) [^\n;&|]{0,200}) ?|-a(?<=\b(?:redis|valkey)-cli [^\n;&|]{0,200}) |-w(?<=\b(?:ldap\w{3,8}|add-\w{7,8}-password) [^\n;&|]{0,200}) |-k(?<=\bopenssl [^\n;&|]{0,200}) |-N(?<=\bssh-keygen [^\n;&|]{0,200}) |-pass(?:in|out|word)? pass:))("[^"\n]{1,256}"|'[^'\n]{1,256}'|[^\s"'-][^\s"']{3,})/g,
      isSecret: isLiteralValue,
    },
    {
      pattern: /( -u \S{1,64} (?:[^\n;&|]{0,100} )?-p )("[^"\n]{1,256}"|'[^'\n]{1,256}'|[^\s"']{8,256})/gi,
      isSecret: isLiteralPassword,
    },
    {
      // `user:password`, but not `uid:gid` or `user:group`.
      pattern:
        /( (?:-u|-a|--auth|--(?:proxy-)?user)(?<=\b(?:curl|wget|https?|xh|etcdctl)\b[^;&|]{0,400})[ =]{1,4}["']?[\w.@-]{0,64}:| -U \w{1,64}%)([^\s"']{4,})/g,
      isSecret: isLiteralValue,
    },
    { pattern: /( (?:-u|--user) ["']?[\w.@-]{1,64}:)([^\s"']{8,256})/g, isSecret: isLiteralPassword },
    { pattern: /( (?:-u|--user) ["']?)([\w-]{20,256})(?=:)/g, isSecret: isRandomLiteral },
    { pattern: /( (?:-b|--cookie) ["']?[\w.-]{1,64}=)([\w%+/.:=-]{12,})/g },
    {
      // Text piped into a program that reads a secret from standard input.
      pattern:
        /(\b(?:echo(?: -[ne])?|printf(?: ["']?%s["']?)?) )("[^"\n]{1,256}"|'[^'\n]{1,256}'|[^\s"'|]{4,256})(?= ?\|[^\n;&|]{0,160}(?:sudo -k?S|(?:password|token)-stdin|--with-token|chpasswd|secrets? (?:put|set|create)|env add))/g,
      isSecret: isLiteralValue,
    },
  ],
};

const SQL_STATEMENTS: RuleGroup = {
  trigger: /(?:password|by) ['"]/i,
  rules: [
    {
      pattern:
        /(\b(?:identified (?:with \w{1,40} )?by|(?:with|login|encrypted|(?:role|user) \S{1,64}) password) ['"])([^\n'"]{3,255})/gi,
      isSecret: isLiteralValue,
    },
  ],
};

/** Commands, calls and sentences that have a password among their next few words, at no fixed position. */
const POSITIONAL_PASSWORDS: RuleGroup = {
  trigger: /passw|credential|log ?in|(?:add_?|net )user|connect(?:ion)?\(|sudo -S|securestring|sqlplus|:5432:/i,
  rules: [
    {
      // With no other evidence, the word must have a typical form: capitalised with a number, or an inner symbol.
      pattern:
        /([\s"'`:/])(?=[A-Z][a-z]{3}|\w{1,32}[!#%^*])([\w!#%^*]{8,64})(?=[\s"'`@,;)]|\.(?!\w)|$)(?<=(?:[Pp]assw(?:or)?d\b|[Cc]redentials?\b|\b[Ll]og ?in[ (]|(?:add_?|net )user\b|[Cc]onnect(?:ion)?\(|sudo -S|SecureString|sqlplus|:5432:)[^\n]{0,100})/g,
      isSecret: (value) => /^[A-Z][a-z]{3,}\d{2,}\W?$|^(?=.*[a-z])(?=.*[A-Z\d])\w+[!#%^*]\w{3,}$/.test(value),
    },
  ],
};

const PRIVATE_KEY_GROUPS = [PRIVATE_KEYS, PRIVATE_KEY_TAILS];
const OTHER_GROUPS = [UNLABELLED_KEYS, URLS, HEADERS, COMMANDS, SQL_STATEMENTS, POSITIONAL_PASSWORDS];

function applyRules(text: string, groups: RuleGroup[]): string {
  let masked = text;
  for (const { trigger, rules } of groups) {
    if (!trigger.test(masked)) continue;
    for (const { pattern, isSecret } of rules) {
      masked = masked.replace(pattern, (match: string, prefix: string, value: string) =>
        isSecret === undefined || isSecret(value) ? prefix + MASK : match,
      );
    }
  }
  return masked;
}

/** Private keys come first: masking a word inside one would end its match early. */
export function maskByPattern(text: string): string {
  return applyRules(maskProviderKeys(applyRules(text, PRIVATE_KEY_GROUPS)), OTHER_GROUPS);
}
