"""Find the secrets in text that has one spelling, and no run of white space. Use `text.redact`.

Three rules, from the surest: a place that holds a secret loses whatever is in it; once a line has named
a secret, all that could be a value goes, whatever the syntax; and random text goes wherever it is.
Nothing after an unbounded repeat can fail, which keeps every pattern linear.
"""

import re

CUT = "\0"  # stands for "[redacted]", whose brackets the patterns would take for a list

_START = r"(?:(?<![a-z])|(?<=\\[nrt])|(?-i:(?<=[a-z])(?=[A-Z])))"  # of a word, in snake_case or camelCase
_PASSWORD = r"pass(?:word|wd|phrase|code)|pwd"
_SECRET_WORD = (
    rf"(?:{_PASSWORD}|(?<!by)(?<!com)pass|secret|(?<!unexpected )token|credentials?|signature|cookie"
    r"|(?:api|access|private|secret|account|auth|licen[sc]e|signing|encryption|master|app)[ _-]?key"
    rf"|(?<=[a-z\d][_.-])keys?|(?-i:(?<!Such)(?<=[a-z\d])Key|(?<![A-Z])KEY)|{_START}(?:pw|psk|creds|jwt|otp)"
    r"|(?<=[a-z\d][_.-])(?:auth|pat|pin|salt|pepper|seed|hmac|secrets|passwords)|sess(?:ion)?[_-]?id)"
)
_NAME = rf"{_SECRET_WORD}(?:value|string|hash|base|\d{{1,3}})?(?:[_-][\w-]{{0,40}})?"
# Before a colon these are ordinary words, as in ECS's "unable to pull secrets or registry auth: ...".
_ASSIGNED = rf"(?:{_NAME}|{_START}(?:auth|pin|salt|secrets|passwords))"
_QUOTE = r"""(?:\\{0,3}["'`])"""
_STRING = r"""[bu]?(?:\\{1,3}"[^"\n]*"?|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.|'')*'?|`[^`\n]*`?)"""
_QUOTED = rf"""\w{{1,20}}\(["'][^\n]*|{_STRING}"""
_ARGUMENT = rf"(?!-|arn:)(?:{CUT}|{_QUOTED}|\S+)"
_BRACKETED = r"\[[^\]\n]*\]?|\([^)\n]*\)?|\{[^}\n]*\}?"
_VALUE = rf"(?!{_QUOTE}?arn:)(?:{CUT}|{_QUOTED}|(?:{_BRACKETED})?(?:[^\s&]|&(?![\w.-]{{1,64}}=))*)"
_FIELD = rf"(?!{_QUOTE}?arn:)(?:{CUT}|{_QUOTED}|{_BRACKETED}|[^\s,}}]+)"
_GAP = rf"(?:{_QUOTE}?,\s?|\s)"  # between the words of a command, be it a line or a list
# How a complaint about a secret starts, as in "DB_PASSWORD: unbound variable".
_COMPLAINT = (
    r"(?:no|not|failed|unable|cannot|could|must|is|the|unexpected|unbound|undefined|unset|missing|required"
    r"|invalid|incorrect|wrong|empty|expired|error|operation|permission|access ?denied|context|parameter"
    r"|field|dial|open(?= /)|get|post|(?:yes|no)\)|\w{1,40}\(\)"
    r"|\w{1,40}(?:exception|error)|[45]\d\d(?= ))(?![^\s:,.]|\.\S)"
)
# A short flag means a password only to some programs: `-p` is a port to psql, and `-P` to mysql.
_PASSWORD_FLAGS = {
    r"mysql\w{0,10}|mariadb[\w-]{0,10}|mongo\w{0,10}|sshpass|login|cqlsh|7za?|rar|rabbitmqadmin": "p",
    r"sqlcmd|bcp|[io]sql|(?:un)?zip|mosquitto_[ps]ub|ipmitool": "P",
    r"(?:redis|valkey|keydb)-cli": "a",
    r"ldap\w{1,10}": "w",
    r"openssl": "[kK]",
}
_ARN = r"\barn:[\w:/.!-]+"
# Group 1 is kept, and so is a match without it.
_PLACES = (
    r"(?s)()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?!-----END).)*(?:-----END[A-Z ]{0,50}-{5})?",
    # URLs and DSNs
    r"(://[^\s:/]{0,256}:)(?!\d{1,5}/)\S{1,256}(?=@(?!sha256:))",
    r"(?<![\w/:.-])(?!arn:|mailto:|jdbc:)([\w.-]{1,64}:)(?!//|\d{1,5}/)"
    r"(?:(?!://)\S){1,256}(?=@(?!sha256:)[\w(/\[])",
    r"(?i)((?:jdbc:oracle:\w{1,8}:|\b(?:sqlplus|expdp|impdp) (?:-\w )?)\w{1,64}/)(?:\S{1,256}(?=@)|\S+)",
    r"(?i)([?&](?:key|sig|code|auth)=|\bhooks\.[\w.]{1,64}/|/webhook\w{0,2}/(?=\S{16})|/bot\d{1,12}:)[^\s&\"']+",
    r"(://)[^\s/:]{4,256}(?=@)",
    # Headers
    rf"(?i)({_START}authorization{_QUOTE}?(?: ?=>?|[:,]\s?(?=b?{_QUOTE}|basic|bearer|digest|token|aws4|ntlm"
    rf"""|api-?key|negotiate|\S{{8,256}}$))\s?b?{_QUOTE}?)[^\n"']+""",
    rf"(?i)({_START}cookie:\s).+",
    rf"(?i)({_START}bearer\s)(?!token\b)[\w.~+/=-]{{6,}}",
    # XML, and a name and a value that are fields of their own
    rf"(?i)(<[\w:.-]{{0,64}}{_ASSIGNED}(?:\s[^<>]{{0,256}})?(?<!/)>\s?"
    rf"|=[\"'][\w:.-]{{0,64}}{_ASSIGNED}[\"']>|{_ASSIGNED}</\w{{1,20}}>\s?<(?:value|string)>)"
    r"(?:<!\[CDATA\[(?:(?!\]\]>)[\s\S])*(?:\]\]>)?|[^<]+)",
    rf"(?i)({_ASSIGNED}\W{{1,10}}(?:parameter)?value{_QUOTE}?\s?[:=]\s?){_FIELD}",
    rf"(?i)(\bvalue{_QUOTE}?\s?[:=]\s?{_QUOTE})[^\"'\n]{{1,256}}"
    rf"(?=\W{{1,10}}(?:name|key)\W{{1,9}}[\w.-]{{0,64}}{_NAME})",
    # Pairs, assignments and tables
    rf"(?i)({_ASSIGNED}{_QUOTE}\]?\s?(?::|=>?|,(?=\s?\d))\s?+)(?!\w{{1,40}}\(\) ){_FIELD}",
    rf"(?i)([(\[{{]:?[\w.-]{{0,64}}{_SECRET_WORD},\s?)[^\s,)\]}}]{{1,256}}(?=[)\]}}])",
    rf"(?i)({_ASSIGNED}\]?\s?(?:=>|:=|->|\u2192|={{1,3}})\s?+)(?=\S){_VALUE}",
    rf"(?i){_ARN}|({_NAME}(?:(?: provided| given| supplied)?\s?:\s|\s?[|\u2502]\s?+|\t|\s?\.{{4,80}}+\s?+"
    rf"| (?:is|was):? (?=\S{{1,256}}$)(?![a-z]{{1,20}}ed\.?$)))(?!{_COMPLAINT}|arn:)(?:{_QUOTED}|\S+)",
    rf"(?i){_ARN}|((?:{_PASSWORD}):)(?![\w-]{{0,64}}::)(?:{_QUOTED}|[^\s:]\S*)",
    # With no space, it may as well be an image's tag or a task definition's revision.
    rf"(?i){_ARN}|(?<![\w/.-])([\w.-]{{0,64}}{_SECRET_WORD}:)(?!(?:latest|v?[\d.]{{1,12}})\b|[:/]){_ARGUMENT}",
    # Commands
    rf"(?i)((?<![\w-])--?[\w.-]{{0,64}}{_SECRET_WORD}{_GAP}|\becho (?:-n )?(?=\S{{1,256}} ?\|)){_ARGUMENT}",
    *(
        rf"(\b(?:{programs})\b(?:(?! && )[^\n|;]){{0,256}}?[\s\"']-{flag}{_GAP}?+){_ARGUMENT}"
        for programs, flag in _PASSWORD_FLAGS.items()
    ),
    rf"((?<![\w-])(?:-[a-zA-Z]{{0,4}}[uU]|--(?:proxy-)?user|--auth)(?:{_GAP}|=)?{_QUOTE}?"
    r"[\w.@\\-]{1,64}[:%])(?!\d{1,5}\b)\S+",
    rf"(?i)(\b(?:requirepass|masterauth|login \S{{1,64}} password|(?:using|with) password(?! auth)"
    rf"|(?:env|setenv|set) \w{{1,64}}{_SECRET_WORD}) )"
    rf"(?![=:]|to\b|in\b|for\b|{_COMPLAINT}){_ARGUMENT}",
    # Shapes that need no name
    rf"(?i:{_START})()(?:eyJ[\w-]{{4,2048}}\.[\w.-]*|(?:AKIA|ASIA)[A-Z0-9]{{16}}\b"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_(?:live|test)_|(?<![\w-])sk-|AIza)[\w-]{16,})",
    r"(mailto:|[A-Za-z]:|/|(?<![\w.+/:-]))[\w.+-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}\b",
)

# From here to the end of the line, strings are secret: a name, or a call shown with its arguments.
_BEFORE_STRINGS = rf"(?i){_ARN}|((?:{_NAME}|\bauth|\bidentified)(?![a-z])|\w\((?='[^'\n]{{0,256}}', ))(.*)"
# And from here, so is what is no word: those, a login, a variable, a query or a shell's trace.
_IMAGE = r"(?:\bimage |(?<![\w./-])[\w.-]{1,128}/)[\w./-]{1,256}:[a-z\d][a-z\d.-]{0,127}+(?![^\s:,@\"')])"
_BEFORE_VALUES = (
    rf"{_ARN}|{_IMAGE}|((?i:{_SECRET_WORD}|{_START}(?:auth|key|log ?in|cred|dsn|licen[sc]e|session)"
    r"|(?<!for )user)[\w-]{0,256}|[A-Z]{2}=|\?\w{1,64}=|^\+{1,9} )(.*)"
)
_ANY_STRING = (
    rf"(?i)(?P<label>{_QUOTE}?\b(?:for|in|on|at|of|from|user(?:name)?|role|host|database|file|variable"
    r"|property|bean|name|level|msg|message|err(?:or)?|reason)\W{0,6}?)?"
    rf"(?<![^\s(\[{{<=:,>|])(?![\"'`][,:)\]}}]\W)(?P<string>{_STRING})(?P<key>\s?[:=])?"
)
_NAME_OR_PATH = r"\W*+(?:|arn:.*|(?<=/)[\w./-]++|[A-Z]++(?:_[A-Z]++)++|(?<=\$\{)[\w.-]++)\W*+"
# What ECS and its neighbours call things. CloudFormation ends the names that it makes in random letters.
_IDENTIFIER = (
    rf"{_ARN}|\bsha256:\w+|\b(?:service|target-group|elb|cluster|capacity provider) \(?[\w-]+"
    r"|(?i:\b(?:task|container(?:-instance)?|commit|(?:request|trace|version|task)[ _-]?id)"
    r"\W{1,4}[\da-f,-]{7,})|\bfor user ['\"][\w.-]+"
    r"|\b[a-z]{1,12}-[\da-f]{8}(?:[\da-f]{9})?\b|\b\d[\d-]{7,9}T[\d:.]+Z?"
    r"|\b[\w-]{1,128}-[A-Z][a-z]{2}\w{0,128}-[A-Za-z\d]{12,13}(?![\w+/-])"
)
_TOKEN = r"""[^\s"'`,;:=&|()\[\]{}<>\\\0]+"""
_TERMS = (
    r"(?i:ec2|s3|x\.?509|log4j2?|slf4j|sha-?\d{1,3}|md5|oauth2?|utf-?8(?:mb4)?|base64|ipv[46]|http2|route53"
    r"|(?:int|amd|arm)(?:32|64)|[hre]s256|pkcs\d\d?|(?:boto|urllib|python|sqlite)3|psycopg2|\dxlarge)"
    r"|(?<=[a-z])(?:[\dA-F]{8}|V\d)(?![a-z\d])|^[\d.]{1,9}[a-zA-Z]{1,3}$|^[A-Z]{1,5}-?\d{3,5}$"
)


def without_secrets(text: str) -> str:
    for place in _PLACES:
        text = re.sub(place, lambda found: found[0] if found[1] is None else found[1] + CUT, text)
    text = re.sub(_BEFORE_STRINGS, _without_strings, text)
    text = re.sub(_BEFORE_VALUES, _without_values, text)
    return re.sub(rf"{_IDENTIFIER}|([\w+/-]{{10,}}+={{0,2}})", _unless_orderly, text)


def _without_strings(line: re.Match[str]) -> str:
    def judged(found: re.Match[str]) -> str:
        harmless = found["label"] or found["key"] or re.fullmatch(_NAME_OR_PATH, found["string"])
        return found[0] if harmless else CUT

    return re.sub(_ANY_STRING, judged, line[0]) if line[1] else line[0]


def _without_values(line: re.Match[str]) -> str:
    def judged(found: re.Match[str]) -> str:
        return CUT if found[1] and _could_be_a_value(found[1].strip(".?!*")) else found[0]

    return line[1] + re.sub(rf"{_IDENTIFIER}|{_IMAGE}|({_TOKEN})", judged, line[2]) if line[1] else line[0]


def _could_be_a_value(token: str) -> bool:
    """Neither words nor a small number, a host, a file or a path."""
    if re.fullmatch(r"[\w.-]{0,256}(?:/[\w./@?-]*+|\.[a-z]{2,8})|\d{12}", token):
        return False
    token = re.sub(_TERMS, "-", token)
    parts = (part for part in re.split(r"[._-]", token) if len(part) >= 6)
    return any(not part.lstrip("$").isalpha() for part in parts) or _has_every_class(token)


def _has_every_class(token: str) -> bool:
    return len(token) >= 8 and all(re.search(each, token) for each in ("[a-z]", "[A-Z]", r"\d"))


def _unless_orderly(found: re.Match[str]) -> str:
    """Random text changes case, or to digits, far more often than names do. Hexadecimal ids stay."""
    token = re.sub(_TERMS, "-", found[1] or "")
    letters, runs = re.sub(r"[^A-Za-z]", "", token), re.findall(r"[a-z]+", token)
    mixed = len(token) >= 20 and sum(map(str.isupper, letters)) * 4 > len(letters) and len(runs) >= 4
    digits = any(
        len(re.findall(r"\d+", part)) >= (2 if _has_every_class(part) else 3)
        for part in re.findall(r"[A-Za-z\d]{10,}", token)
        if re.search("(?i)[g-z]", part) and (len(part) >= 16 or _has_every_class(part))
    )
    return CUT if digits or (mixed and sum(map(len, runs)) < 3 * len(runs)) else found[0]
