"""Each kind of secret, in each disguise, whichever cleaning comes first."""

from pathlib import Path

import pytest

from ecs_medic.text import plain, redact, straighten

SECRET = "zq7wombat"
ORDERS = (
    redact,
    lambda t: plain(redact(t), 999),
    lambda t: redact(plain(t, 999)),
    lambda t: straighten(redact(t)),
)
LEAKS = {
    "disguises": [
        "\x1b[36mapi_key\x1b[0m=\x1b[35m@@\x1b[0m",
        "\x9b1mpassword\x9b0m: @@",
        r"\u001b[36mtoken\u001b[0m=@@",
        "[36mtoken[0m=@@",
        "pass\u200bword=@@",
        "to\u00adken\x00=\x07@@",
        "sec\ufe0fret=@@",
        "password\u00a0=\u2003@@",
        "password" + " " * 40 + "=\t\t@@",
        "password:\r\n    @@",
        "\u201cpassword\u201d: \u201cone @@\u201d",
        "\uff50assword\uff1d@@",
        "p\u0430ssw\u043erd=@@",
        "mysql \u2013p@@",
        "run \u2014password @@",
        "\x1b]8;;https://a:@@@b.example\x1b\\link",
    ],
    "names": [
        *("STRIPE_KEY=@@", "stripeKey: @@", "mail.key = @@", "KEY=@@", "X-Functions-Key: @@", "DBPASS=@@"),
        *("dbPass=@@", "ADMIN_PW=@@", "GITHUB_PAT=@@", "HASH_SALT: @@", "REDIS_AUTH=@@", "PASSWORD2=@@"),
        *("secretValue=@@", "JSESSIONID=@@", "api_key:@@", "SIGNING_KEYS=a,@@", "password=a&@@"),
        *(
            "password := @@",
            "token -> @@",
            "password => @@",
            "password%3D@@",
            "Pwd={a @@};",
            "ENV DB_PASSWORD @@",
        ),
    ],
    "commands": [
        *("mysql -p@@", "mysqldump -h db -u root -p'a @@' shop", '["mysql", "-u", "a", "-p@@"]'),
        *("sshpass -p @@ ssh a", "docker login -u a -p @@", "redis-cli -h cache -a @@", "sqlcmd -U sa -P @@"),
        *("mongosh -u a -p @@", "ldapsearch -w @@", "curl -u a:@@ https://b.example", "curl --user=a:@@"),
        *("run --db-password 'a @@'", "run -token @@", "keytool -storepass @@", "run --client-secret @@"),
        *(
            '["run", "--password", "@@"]',
            "openssl rsa -passin pass:@@",
            "smbclient -U a%@@",
            "requirepass @@",
        ),
        *("CREATE USER a IDENTIFIED BY '@@'", "ALTER ROLE a WITH PASSWORD '@@'", "login a password @@"),
    ],
    "XML": [
        *("<password>@@</password>", '<a:Password Type="text">a @@</a:Password>', "<ApiKey>\n @@\n</ApiKey>"),
        *("<secret><![CDATA[a<@@]]></secret>", '<add key="DbPassword" value="@@"/>', '<a token="@@"/>'),
        *('<entry key="db.password">@@</entry>', "<name>password</name><value>@@</value>"),
    ],
    "pairs": [
        *(
            "('password', '@@')",
            '[("user", "a"), ("api_key", "@@")]',
            "(b'x-api-key', b'@@')",
            "(password, @@)",
        ),
        *('{"name": "DB_PASSWORD", "value": "@@"}', '{"value": "@@", "name": "DB_PASSWORD"}'),
        *("name: API_TOKEN\n  value: @@", "ParameterKey=DbPassword,ParameterValue=@@", "auth=('a', '@@')"),
        *("env['TOKEN'] = '@@'", '{"password": ["a", "@@"]}', "('Authorization', 'Basic @@')"),
        *("[password] => @@", 'password: Some("a @@")', "&quot;password&quot;:&quot;@@&quot;"),
    ],
    "DSNs": [
        *("app:@@@tcp(db:3306)/shop", "dsn=app:a@@@@unix(/run/db)/shop", "app:@@@/shop", "app:a!@@@db:5432"),
        *("jdbc:oracle:thin:app/@@@db:1521:shop", "sqlplus app/@@@shop", "mysql://app:a/b@@@@db/shop"),
        *("smtp://a@shop.example:@@@mail:25", "jdbc:sqlserver://db;user=a;password=@@;"),
    ],
}


@pytest.mark.parametrize("kind", LEAKS)
def test_no_secret_passes_in_any_order(kind):
    lines = [each.replace("a@@@@", f"a@{SECRET}@").replace("b@@@@", f"b@{SECRET}@") for each in LEAKS[kind]]
    lines = [each.replace("@@", SECRET, 1) for each in lines]
    assert all(SECRET in line for line in lines)
    assert [line for line in lines if any("wombat" in clean(line) for clean in ORDERS)] == []
    assert [line for line in lines if redact(redact(line)) != redact(line)] == []


def lines_of(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize(
    ("file", "secret"),
    [
        ("named_secrets.txt", "hunter2"),
        ("named_secrets.txt", "0a1b" * 8),
        ("named_secrets.txt", "Xk9mulberry42"),
        ("unnamed_secrets.txt", "Xk9mulberry42"),
        ("unnamed_secrets.txt", "q7w2ertz9uiop4asdf"),
    ],
)
def test_a_log_line_loses_its_secret_whatever_wrote_it(file, secret):
    lines = [line.replace("@@", secret, 1) for line in lines_of(file)]
    assert [line for line in lines if any(secret[-5:] in clean(line) for clean in ORDERS)] == []


@pytest.mark.parametrize(
    "line",
    [
        *('["password"]=> string(4) "@@"', 'Password: (string) (len=4) "@@"', 'invalid API key "@@"'),
        *("DB_PASSWORD\t@@", "| db.password | @@ |", "password......@@", "The password is @@"),
        *("user%5Bpassword%5D=@@", r"a\r\nAuthorization: Token @@", "echo @@ | docker login"),
        *("Invalid API Key provided: @@", "using password @@ for app"),
        "PDO->__construct('mysql:host=db', 'app', '@@')",
    ],
)
def test_even_a_plain_word_goes_where_a_secret_belongs(line):
    assert "plum" not in redact(line.replace("@@", "plum"))


def test_errors_about_secrets_stay_readable():
    lines = lines_of("harmless.txt")
    assert [redact(line) for line in lines] == lines


def test_what_a_diagnosis_needs_stays():
    lines = [
        "ResourceInitializationError: unable to pull secrets or registry auth: execution resource retrieval",
        "unable to retrieve secret from asm: service call has been retried 5 time(s)",
        "arn:aws:secretsmanager:eu-west-1:111122223333:secret:shop/stripe-key: The secret is marked",
        "KMS_KEY=arn:aws:kms:eu-west-1:111122223333:key/0a1b",
        "ExpiredTokenException: The security token included in the request is expired",
        "NoSuchKey: The specified key does not exist.",
        "pull shop:v1@sha256:" + "0a1b" * 16,
        "pull registry.example:5000/api-key:stable",
        "Tasks of auth-token:62 and token-service:7 were stopped",
        "psql -h db -p 5432; mysql -P 3306; mkdir -p /data; docker run -u 1000:1000 -p 80:80 web",
        "docker login --password-stdin; aws secretsmanager describe-secret --secret-id shop/db",
        'password authentication failed for user "app"',
        "Access denied for user 'app'@'10.0.0.1' (using password",
        "monkey=1 keyspace=shop took [12ms] after [5m]",
        '{"missing": "password", "port": 80}',
        "can\u2019t reach the caf\u00e9\u2026  \u043e\u0448\u0438\u0431\u043a\u0430",
    ]
    assert [redact(line) for line in lines] == lines


def test_only_the_secret_goes():
    assert (
        redact("dial app:hunter2@tcp(db:3306)/shop: refused")
        == "dial app:[redacted]@tcp(db:3306)/shop: refused"
    )
    assert (
        redact("<user>app</user><password>x</password>") == "<user>app</user><password>[redacted]</password>"
    )
