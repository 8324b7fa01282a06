"""Completes the chain of a site that sends only its own certificate, or says what else is wrong with it."""

import warnings
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509 import verification
from cryptography.x509.oid import AuthorityInformationAccessOID

from windrow.language import tr
from windrow.web.failure import FetchFailure
from windrow.web.http.causes import untrusted

_MOST_DOWNLOADS = 5
_UNREADABLE = (ValueError, x509.InvalidVersion, x509.DuplicateExtension, x509.UnsupportedGeneralNameType)

Download = Callable[[str], Awaitable[bytes]]


async def missing_links(
    presented: bytes, host: str, roots: Sequence[bytes], download: Download
) -> list[bytes]:
    """The certificates between the site's and a trusted root, from the addresses that they name.

    Whoever answers for the site chooses those addresses, so only the links of a chain that holds for
    this host are returned. Certificates are DER. Raises Untrusted.
    """
    try:
        own = x509.load_der_x509_certificate(presented)
        _require_sound(own)
        verifier, links, addresses = _verifier(host, roots), list[x509.Certificate](), _issuer_addresses(own)
        reason = tr(
            f'its issuer, "{_name(own.issuer)}", is unknown, or the site omits an intermediate certificate',
            f"颁发者“{_name(own.issuer)}”不受信任，或网站缺少中间证书",
        )
        transient = False
        for attempt in range(_MOST_DOWNLOADS + 1):
            try:
                return [link.public_bytes(Encoding.DER) for link in verifier.verify(own, links)[1:-1]]
            except verification.VerificationError as error:
                if "subjectAltName" in str(error) or "missing required extension" in str(error):
                    raise untrusted(_other_names(own, host)) from None
            if not addresses or attempt == _MOST_DOWNLOADS:
                break
            try:
                found = _read(await download(addresses.pop(0)))
            except FetchFailure as failure:
                transient = failure.transient
                reason = tr(
                    f"the site omits an intermediate certificate, which could not be fetched ({failure})",
                    f"网站缺少中间证书，且未能下载（{failure}）",
                )
            else:
                links += found
                addresses += [address for link in found for address in _issuer_addresses(link)]
    except _UNREADABLE:
        raise untrusted() from None
    refusal = untrusted(reason)
    refusal.transient = transient
    raise refusal


def _require_sound(own: x509.Certificate) -> None:
    first, last, now = own.not_valid_before_utc, own.not_valid_after_utc, datetime.now(UTC)
    if now > last:
        raise untrusted(tr(f"it expired on {last:%Y-%m-%d}", f"已于 {last:%Y-%m-%d} 过期"))
    if now < first:
        raise untrusted(
            tr(
                f"it is valid only from {first:%Y-%m-%d}, so this computer's clock may be wrong",
                f"{first:%Y-%m-%d} 起才生效，本机的时间可能有误",
            )
        )
    if own.issuer == own.subject:
        raise untrusted(tr("the site signed it itself", "它是网站自签名的"))


def _verifier(host: str, roots: Sequence[bytes]) -> verification.ServerVerifier:
    anchors = []
    with warnings.catch_warnings(action="ignore"):  # of old roots' serial numbers
        for root in roots:
            with suppress(*_UNREADABLE):
                anchors.append(x509.load_der_x509_certificate(root))
    subject: x509.IPAddress | x509.DNSName = x509.DNSName(host)
    with suppress(ValueError):
        subject = x509.IPAddress(ip_address(host))
    # The default policy asks for extensions that browsers do without, and that company authorities omit.
    lenient, either = verification.ExtensionPolicy.permit_all(), verification.Criticality.AGNOSTIC
    policy = verification.PolicyBuilder().extension_policies(
        ca_policy=lenient.require_present(x509.BasicConstraints, either, None),
        ee_policy=lenient.require_present(x509.SubjectAlternativeName, either, None),
    )
    return policy.store(verification.Store(anchors)).build_server_verifier(subject)


def _issuer_addresses(certificate: x509.Certificate) -> list[str]:
    with suppress(x509.ExtensionNotFound):
        entries = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
        issuers = AuthorityInformationAccessOID.CA_ISSUERS
        places = (str(each.access_location.value) for each in entries if each.access_method == issuers)
        return [place for place in places if place.startswith("http://")]
    return []


def _read(data: bytes) -> list[x509.Certificate]:
    """Authorities publish DER or PKCS #7, as RFC 5280 asks, and some publish PEM."""
    with suppress(ValueError):
        return [x509.load_der_x509_certificate(data)]
    for load in (x509.load_pem_x509_certificates, pkcs7.load_der_pkcs7_certificates):
        with suppress(ValueError):
            return load(data)
    return []


def _name(name: x509.Name) -> str:
    common = name.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return (str(common[0].value) if common else name.rfc4514_string())[:80]


def _other_names(own: x509.Certificate, host: str) -> str:
    with suppress(x509.ExtensionNotFound):
        listed = own.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        names = ", ".join(str(each.value) for each in listed[:3])[:120]
        return tr(f"it is for {names}, not {host}", f"它属于 {names}，而不是 {host}")
    return tr("it names no site", "其中没有网站的域名")
