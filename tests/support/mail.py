"""A throwaway mail server."""

import email
import email.policy
import socket
from contextlib import ExitStack

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult


class Mailbox:
    def __init__(self, login):
        self.login, self.tries, self.mails = login, [], []

    def authenticate(self, server, session, envelope, method, given):
        self.tries.append((given.login.decode(), given.password.decode()))
        right = self.tries[-1] == self.login
        return AuthResult(
            success=right, handled=False, message=None if right else "535 Login Fail. Use your code"
        )

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody"):
            return "550 用户不存在，请检查收件人的地址".encode("gbk")
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append((envelope, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"


@pytest.fixture
def smtp(authority):
    def start(tls, login=None, certificate=None, **options):
        box, context = Mailbox(login), (certificate or authority.issue("127.0.0.1")).context()
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        options |= {"implicit": {"ssl_context": context}, "starttls": {"tls_context": context}, None: {}}[tls]
        options |= {"auth_required": bool(login), "auth_require_tls": tls == "starttls"}
        server = Controller(
            box, "127.0.0.1", port, authenticator=box.authenticate, ready_timeout=30, **options
        )
        server.start()
        stack.callback(server.stop)
        box.place = f"127.0.0.1:{port}"
        return box

    with ExitStack() as stack:
        yield start
