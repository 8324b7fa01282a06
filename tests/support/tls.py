"""Certificates and TLS settings for throwaway servers."""

import ssl
import warnings
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from itertools import count

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_numbers = count()


class Certificate:
    """Of an authority or, with `host`, of a site. `issuer_at` is where it says that its issuer's can be had."""

    def __init__(self, folder, issuer=None, host=None, issuer_at=None, days=30, name=None):
        self.folder, self.key = folder, ec.generate_private_key(ec.SECP256R1())
        self.name = name or x509.Name.from_rfc4514_string(f"CN=Test {next(_numbers)}")
        issuer, now = issuer or self, datetime.now(UTC)
        extensions = [
            x509.SubjectKeyIdentifier.from_public_key(self.key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer.key.public_key()),
        ]
        if host:
            site = x509.IPAddress(ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
            extensions.append(x509.SubjectAlternativeName([site]))
        else:
            extensions.append(x509.KeyUsage(*[False] * 5, True, True, False, False))
        if issuer_at:
            place = x509.UniformResourceIdentifier(issuer_at)
            access = x509.AccessDescription(x509.AuthorityInformationAccessOID.CA_ISSUERS, place)
            extensions.append(x509.AuthorityInformationAccess([access]))
        span = now - timedelta(60), now + timedelta(days)
        builder = x509.CertificateBuilder(
            issuer.name, self.name, self.key.public_key(), x509.random_serial_number(), *span
        )
        builder = builder.add_extension(x509.BasicConstraints(not host, None), critical=True)
        for extension in extensions:
            builder = builder.add_extension(extension, critical=False)
        self.signed = builder.sign(issuer.key, hashes.SHA256())
        self.der = self.signed.public_bytes(serialization.Encoding.DER)
        self.pem = self.signed.public_bytes(serialization.Encoding.PEM)

    def issue(self, host=None, **options):
        return Certificate(self.folder, self, host, **options)

    def context(self, version=None):
        """A server's, which sends this certificate alone."""
        path, context = self.folder / f"site-{next(_numbers)}.pem", ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        path.write_bytes(self.key.private_bytes(*form) + self.pem)
        context.load_cert_chain(path)
        if version:
            context.set_ciphers("ALL:@SECLEVEL=0")
            with warnings.catch_warnings(action="ignore"):
                context.minimum_version = context.maximum_version = version
        return context


@pytest.fixture
def authority(tmp_path_factory, monkeypatch):
    """A root that the processes which a test starts will trust."""
    root = Certificate(tmp_path_factory.mktemp("tls"))
    (root.folder / "root.pem").write_bytes(root.pem)
    monkeypatch.setenv("SSL_CERT_FILE", str(root.folder / "root.pem"))
    return root
