//! What is surely a secret: a provider's key, a value of a secret file, and a known value that recurs.

use crate::template::filled;
use longhaul_secrets::{Redactor, provider_keys_in, values_of_secret_file};

const KEYS: &[(&str, &str)] = &[
    ("1password", "ops_eyJ{a300}"),
    ("age", "AGE-SECRET-KEY-1{A58}"),
    ("anthropic", "sk-ant-api03-{a93}AA"),
    ("atlassian", "ATATT3{a180}"),
    ("aws", "AKIA{A16}"),
    ("brevo", "xkeysib-{x64}-{a16}"),
    ("databricks", "dapi{x32}"),
    ("digitalocean", "dop_v1_{x64}"),
    ("docker", "dckr_pat_{a27}"),
    ("doppler", "dp.st.prd.{a43}"),
    ("figma", "figd_{a40}"),
    ("github", "ghp_{a36}"),
    ("github", "github_pat_{a22}_{a59}"),
    ("gitlab", "glpat-{a20}"),
    ("google", "AIza{a35}"),
    ("google", "GOCSPX-{a28}"),
    ("grafana", "glsa_{a32}_{x8}"),
    ("groq", "gsk_{a52}"),
    ("hugging face", "hf_{a34}"),
    ("linear", "lin_api_{a40}"),
    ("netlify", "nfp_{a36}"),
    ("notion", "ntn_{d11}{a35}"),
    ("npm", "npm_{a36}"),
    ("openai", "sk-proj-{a74}_{a80}"),
    ("openai", "sk-{a48}"),
    ("openrouter", "sk-or-v1-{x64}"),
    ("perplexity", "pplx-{a48}"),
    ("planetscale", "pscale_tkn_{a43}"),
    ("postman", "PMAK-{x24}-{x34}"),
    ("pulumi", "pul-{x40}"),
    ("pypi", "pypi-AgE{a150}"),
    ("replicate", "r8_{a37}"),
    ("rubygems", "rubygems_{x48}"),
    ("sendgrid", "SG.{a22}.{a43}"),
    ("sentry", "sntryu_{x64}"),
    ("shopify", "shpat_{x32}"),
    ("slack", "xoxb-{d12}-{d13}-{a24}"),
    ("square", "sq0atp-{a22}"),
    ("stripe", "sk_live_{a99}"),
    ("stripe", "rk_live_{a24}"),
    ("supabase", "sbp_{x40}"),
    ("tailscale", "tskey-auth-{a16}-{a32}"),
    ("vault", "hvs.{a90}"),
    ("xai", "xai-{a80}"),
    ("private key", "-----BEGIN EC PRIVATE KEY-----\n{a64}\n{a64}"),
    ("private key", "-----BEGIN PRIVATE KEY-----\\n{a64}\\n{a64}"),
];

#[test]
fn a_key_is_found_with_its_provider_wherever_it_stands() {
    let mut seed = 1;
    for (provider, key) in KEYS {
        for (before, after) in
            [("", ""), ("+KEY=\"", "\"\n"), ("é\\n", ". Next"), ("\x1b[32m", "\x1b[0m"), ("+", "")]
        {
            let key = filled(key, &mut seed);
            let text = format!("{before}{key}{after}");
            let found: Vec<_> =
                provider_keys_in(&text).into_iter().map(|key| (key.provider, &text[key.range])).collect();
            assert_eq!(found, [(*provider, key.as_str())], "{text:?}");
        }
    }
}

#[test]
fn a_look_alike_is_no_key() {
    let (padded, repeated) = (format!("ghp_{}", "x".repeat(36)), format!("npm_{}", "Zq8Lm2Vt9".repeat(4)));
    for text in [
        "AKIA{A9}EXAMPLE",
        "ghp_{a26}1234567890",
        "ghp_abcdefgh{a28}",
        "ghp_a1B2c3D4e5F6{a24}",
        &padded,
        &repeated,
        "ghp_{a20}",
        "ghp_{a36}_old",
        "glpat-your-own-token-goes-here",
        "pk_live_{a24}",
        "sk_test_{a24}",
        "apiKey: 'AIza{a35}',\n  authDomain: 'shop.firebaseapp.com'",
        "<script src=\"https://maps.googleapis.com/maps/api/js?key=AIza{a35}\">",
        "NEXT_PUBLIC_MAPS_KEY=AIza{a35}",
        "eyJ{a20}.eyJ{a40}.{a43}",
        "{x40}",
        "sha512-{a40}+hf_{a34}",
        "postgres://app:{a24}@db/app",
        "task-{a48}",
        "X-Amz-Credential=AKIA{A16}%2F20250101",
        "-----BEGIN PUBLIC KEY-----\n{a64}\n{a64}",
        "-----BEGIN PRIVATE KEY-----\n{a64}\n...\n-----END PRIVATE KEY-----",
        "starts_with('-----BEGIN PRIVATE KEY-----')",
    ] {
        assert_eq!(provider_keys_in(&filled(text, &mut 1)), [], "{text}");
    }
}

#[test]
fn a_secret_file_gives_its_secrets_and_not_its_settings() {
    for example in [
        "PORT=8080\nDB_PASSWORD=«{a14}7»\nSTRIPE=«sk_live_{a24}»\nHOST=localhost\nSESSION=«{x64}»",
        "DATABASE_URL=postgres://app:«{a16}»@db.example.com/app\nREDIS_URL=redis://localhost:6379",
        "DB_PASSWORD=postgres\nADMIN_PASSWORD=changeme123\nPW=Password123!\nJWT_SECRET=my-super-secret-jwt-key",
        "API_KEY=your-key-goes-here-123\nTOKEN=<token>\nSTRIPE_KEY=sk_test_{a24}\nPIN=4821",
        "NEXT_PUBLIC_MAPS_KEY={a39}\nCLIENT_ID={x32}\nCOMMIT={x40}\nSMTP_PASSWORD=«Otter-Lake-71»",
        "[default]\naws_access_key_id = «AKIA{A16}»\naws_secret_access_key = «{a40}»\nregion = eu-west-1",
        "-----BEGIN PRIVATE KEY-----\n«{a64}»\n-----END PRIVATE KEY-----\n-----BEGIN CERTIFICATE-----\n{a64}\n-----END CERTIFICATE-----",
        "«{a32}»\n",
        "SHOP=«{a24}»\ncommit {x40}\n{x40}\nRUN={x8}-{x4}-{x4}-{x4}-{x12}\nRPC=https://example.com/v2/«{a32}»",
    ] {
        let example = filled(example, &mut 1);
        let text = example.replace(['«', '»'], "");
        let mut expected: Vec<_> = example.split(['«', '»']).skip(1).step_by(2).collect();
        let mut found = values_of_secret_file(&text);
        expected.sort_unstable();
        found.sort_unstable();
        assert_eq!(found, expected, "{example}");
    }
}

#[test]
fn only_a_sure_secret_counts_as_occurring_also_after_a_restart() {
    let mut seed = 1;
    let [loose, key, from_file, given] =
        ["{a24}", "ghp_{a36}", "{a24}", "{a24}"].map(|value| filled(value, &mut seed));
    let first = Redactor::default();
    assert!(!first.occurs_in(&key));
    first.redact(&format!("token = '{loose}', other_token = '{from_file}', {key}"));
    assert!(!first.occurs_in(&from_file));
    first.learn_output_of_secret_source(&format!("SESSION={from_file}\n"));
    first.learn(&given);
    let second = Redactor::default();
    second.restore([0; 16], first.take_learned().into_iter().map(|learned| learned.fingerprint));
    for redactor in [first, second] {
        for sure in [&key, &from_file, &given] {
            assert!(redactor.occurs_in(&format!("https://example.com/?q={sure}")));
        }
        assert!(!redactor.occurs_in(&loose));
        assert_eq!(redactor.redact(&loose), "[redacted]");
    }
}

#[test]
fn the_redactor_removes_every_key() {
    let mut seed = 1;
    for (_, key) in KEYS {
        let key = filled(key, &mut seed);
        let redacted = Redactor::default().redact(&format!("id {key}")).into_owned();
        assert!(redacted.ends_with("[redacted]"), "{key} became {redacted}");
    }
}
