"""The mail itself, TLS and logins, `--post`, and a running worker."""

import ipaddress
import ssl
from datetime import timedelta

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from bot.model.clock import now
from bot.store.digests import enrol
from tests.digest.stories import WEEK, day
from tests.support.cli import run_cli
from tests.support.service import QUICK_TOML, Deployment, eventually

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def toml_for(smtp):
    table = "".join(f"{key} = {value!r}\n" for key, value in smtp.items())
    return f'[[digest.destinations]]\nkind = "mail"\nto = "team@example.org"\n[digest.smtp]\n{table}'


@pytest.fixture
def post(story, tmp_path, monkeypatch):
    story.issue(1, "[AMDGPU] llc crashes – größer\r\nBcc: stranger@example.org\r\n\r\n.\r\n")

    def run(smtp):
        (tmp_path / "triage.toml").write_text(toml_for(smtp))
        monkeypatch.setenv("TRIAGE_CONFIG", str(tmp_path / "triage.toml"))
        monkeypatch.setenv("TRIAGE_DRY_RUN", "0")
        return run_cli("digest", "--week", WEEK, "--post")

    return run


@pytest.fixture
def tls(tmp_path):
    """A server's context, and the file of its self-signed certificate."""
    key, path = ec.generate_private_key(ec.SECP256R1()), tmp_path / "server.pem"
    name = x509.Name.from_rfc4514_string("CN=test")
    valid = (now() - timedelta(days=1), now() + timedelta(days=1))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, *valid).add_extension(address, False)
    pem = serialization.Encoding.PEM
    path.write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context, str(path)


def test_a_mail_has_both_parts_and_no_report_text_in_its_headers(post, mailroom):
    smtp = mailroom.start()
    first, again = post(smtp), post(smtp)
    assert (first.returncode, first.stderr) == (0, f"llvm-triage: {WEEK}, mail to team@example.org: sent\n")
    assert (again.returncode, again.stderr.endswith("sent before\n")) == (0, True)
    [mail] = mailroom.mails
    assert mail["Subject"] == f"GPU and OpenMP digest, {WEEK}: 1 new report, 1 needs a person, 0 fixed"
    assert "stranger" not in str(mail.items())
    assert [part.get_content_type() for part in mail.iter_parts()] == ["text/plain", "text/html"]
    assert all("crashes – größer Bcc: stranger" in part.get_content() for part in mail.iter_parts())


def test_posting_by_hand_repeats_a_mail_in_doubt(post, mailroom):
    smtp, mailroom.hangs_up = mailroom.start(), True
    assert post(smtp).returncode == 1
    mailroom.hangs_up = False
    assert post(smtp).returncode == 0
    first, second = mailroom.mails
    assert first["Message-ID"] == second["Message-ID"]


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_a_login_goes_only_to_a_server_with_a_trusted_certificate(post, mailroom, tls, security, monkeypatch):
    context, certificate = tls
    passwords = set()

    def check(_server, _session, _envelope, _mechanism, login):
        passwords.add(login.password)
        return AuthResult(success=(login.login, login.password) == (b"bot", b"right"), handled=False)

    options = (
        {"tls_context": context}
        if security == "starttls"
        else {"ssl_context": context, "auth_require_tls": False}
    )
    smtp = mailroom.start(authenticator=check, auth_required=True, **options)
    smtp |= {"security": security, "user": "bot"}
    monkeypatch.setenv("TRIAGE_SMTP_PASSWORD", "mistyped")
    assert "CERTIFICATE_VERIFY_FAILED" in post(smtp).stderr and not passwords
    monkeypatch.setenv("SSL_CERT_FILE", certificate)
    assert "SMTPAuthenticationError" in post(smtp).stderr and not mailroom.mails
    monkeypatch.setenv("TRIAGE_SMTP_PASSWORD", "right")
    assert post(smtp).returncode == 0 and mailroom.weeks() == [WEEK]


def test_a_worker_that_starts_late_sends_what_it_missed(story, engine, mailroom, tmp_path):
    story.issue(1, opened=(now() - day(0)).days - 15)
    with engine.begin() as connection:
        enrol(connection, ["mail to team@example.org"], now() - timedelta(days=16))
    with Deployment(tmp_path, {"TRIAGE_DRY_RUN": "0"}, QUICK_TOML + toml_for(mailroom.start())) as deployment:
        worker = deployment.start("worker")
        eventually(lambda: mailroom.mails, what=worker.log.read_text)
    assert "1 new report" in mailroom.mails[0]["Subject"]
