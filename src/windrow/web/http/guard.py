"""Keeps pages from steering requests into private networks."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from windrow.language import tr
from windrow.web.failure import FetchFailure

Address = IPv4Address | IPv6Address

# VPN clients such as Clash answer every public name from this range.
_VPN_STAND_INS = ip_network("198.18.0.0/15")
_NAT64 = ip_network("64:ff9b::/96")


async def resolve(host: str) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise FetchFailure(
            tr(f'the name "{host}" was not found ({error})', f"无法解析域名“{host}”（{error}）"),
            transient=getattr(error, "errno", None) == socket.EAI_AGAIN,
            down=True,
        ) from None
    return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))


def is_private(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_multicast or not (address.is_global or address in _VPN_STAND_INS)


def refusal(host: str) -> FetchFailure:
    return FetchFailure(
        tr(
            f"{host} is a private address that the flow does not name. "
            f'To follow links there, list it under "trust" in "http"',
            f"{host} 是内网地址，且流程中未指定。如需访问，请把它列入“http”的“trust”",
        )
    )
