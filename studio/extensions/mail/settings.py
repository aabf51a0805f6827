"""The settings of a mail account."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any, Literal

from studio.extensions.kind import ExtensionSettings
from studio.extensions.mail.addresses import address_in, domain_in, rule_in
from studio.extensions.mail.presets import (
    PERSONAL_OUTLOOK,
    PERSONAL_OUTLOOK_SMTP,
    PRESETS,
    OAuth,
    Security,
    Server,
)
from studio.project.catalogue import later_setting, setting
from studio.project.check_models import host_of, is_this_computer, origin_of
from studio.project.format import Node
from studio.project.wants import Want

_REAL = {"provider": [*PRESETS, "other"]}
_OTHER = {"provider": ["other"]}
_BY_PASSWORD = _REAL | {"sign_in": ["password"]}
_BY_OAUTH = _REAL | {"sign_in": ["oauth"]}
_OTHER_OAUTH = _BY_OAUTH | _OTHER
_APP_PASSWORD = re.compile(r"[a-z]{4}([ -][a-z]{4}){3}|GOCSPX-\S+")


def _security(title: str) -> Any:
    labels = {"auto": "As usual for the port", "tls": "SSL/TLS", "starttls": "STARTTLS"}
    return setting("auto", title, labels=labels, advanced=True, only_if=_OTHER)


def is_loopback(host: str) -> bool:
    return is_this_computer(f"//[{host}]" if ":" in host else f"//{host}")


class AccountSettings(ExtensionSettings):
    provider: Literal["gmail", "outlook", "yahoo", "icloud", "fastmail", "other", "folder"] = setting(
        "gmail",
        "Provider",
        labels={name: preset.title for name, preset in PRESETS.items()}
        | {"other": "Another server (IMAP)", "folder": "A folder of .eml files, for trying"},
    )
    folder: str = setting(
        "",
        "Folder",
        "Labels, drafts and sent mail become folders inside it. Nothing is really sent.",
        editor="folder",
        only_if={"provider": ["folder"]},
    )
    address: str = setting("", "Your address", placeholder="you@example.com", max_length=320)
    imap_host: str = setting("", "Incoming server (IMAP)", placeholder="imap.example.com", only_if=_OTHER)
    imap_port: int = setting(993, "Incoming port", ge=1, le=65535, only_if=_OTHER)
    smtp_host: str = setting(
        "", "Outgoing server (SMTP)", "Needed only to send.", placeholder="smtp.example.com", only_if=_OTHER
    )
    smtp_port: int = setting(587, "Outgoing port", ge=1, le=65535, only_if=_OTHER)
    sign_in: Literal["password", "oauth"] = setting(
        "password",
        "Sign in with",
        labels={"password": "An app password", "oauth": "The browser (OAuth)"},
        only_if=_REAL,
    )
    key: str = setting(
        "",
        "App password",
        "Kept in the keyring, never in the project.",
        editor="secret",
        only_if=_BY_PASSWORD,
    )
    client_id: str = setting("", "Client id", "Of your own app at the provider.", only_if=_BY_OAUTH)
    sign_in_url: str = setting("", "Address of the sign-in page", only_if=_OTHER_OAUTH)
    token_url: str = setting("", "Address that gives tokens", only_if=_OTHER_OAUTH)
    scope: str = setting("", "Scope", only_if=_OTHER_OAUTH)
    client_key: str = setting(
        "",
        "Client secret",
        "If the provider gave you one. Kept in the keyring.",
        editor="secret",
        only_if=_BY_OAUTH | {"provider": ["gmail", "other"]},
    )
    sender_name: str = setting("", "Your name", "Recipients see it beside your address.", max_length=100)
    may_send: bool = setting(True, "May send mail", "Otherwise it can only read, label and draft.")
    allowed: tuple[str, ...] = setting(
        (),
        "Send only to",
        "Addresses, or domains such as example.com. With none, to anybody.",
        row="recipient",
        only_if={"may_send": [True]},
    )
    follow_reply_to: bool = setting(
        False,
        "Reply to the address that a message asks for",
        "Contact forms need this (Reply-To). But a forged message can then send your reply elsewhere.",
        advanced=True,
    )
    labels_as_folders: bool = setting(
        False,
        "Keep labels as folders",
        "For a mail program that shows no tags. A labelled message is copied into a folder under Labels.",
        advanced=True,
        only_if={"provider": ["outlook", "yahoo", "icloud", "fastmail", "other"]},
    )
    user: str = setting("", "User name", placeholder="Your address", advanced=True, only_if=_REAL)
    tenant: str = setting(
        "",
        "Directory (tenant) id",
        "Needed if your app is for one organisation only.",
        advanced=True,
        only_if=_BY_OAUTH | {"provider": ["outlook"]},
    )
    imap_security: Security = _security("Incoming encryption")
    smtp_security: Security = _security("Outgoing encryption")
    key_env: str = setting(
        "",
        "Environment variable with the password",
        "Used if the keyring has none.",
        advanced=True,
        only_if=_BY_PASSWORD,
    )
    later: bool = later_setting()

    @property
    def is_folder(self) -> bool:
        return self.provider == "folder"

    @property
    def own_address(self) -> str:
        return address_in(self.address) or "me@example.com"

    @property
    def login(self) -> str:
        return self.user.strip() or self.own_address

    @property
    def imap(self) -> Server:
        if preset := PRESETS.get(self.provider):
            return preset.imap
        return Server(self.imap_host.strip().lower(), self.imap_port, self.imap_security)

    @property
    def smtp(self) -> Server:
        """Its host is empty if there is none."""
        if (
            self.provider == "outlook"
            and self.own_address.partition("@")[2].partition(".")[0] in PERSONAL_OUTLOOK
        ):
            return PERSONAL_OUTLOOK_SMTP
        if preset := PRESETS.get(self.provider):
            return preset.smtp
        return Server(self.smtp_host.strip().lower(), self.smtp_port, self.smtp_security)

    @property
    def can_send(self) -> bool:
        return self.may_send and (self.is_folder or bool(self.smtp.host))

    @property
    def server_files_sent(self) -> bool:
        return any(preset.files_sent and self.imap.host == preset.imap.host for preset in PRESETS.values())

    @property
    def oauth(self) -> OAuth | None:
        """None if it signs in otherwise."""
        if self.is_folder or self.sign_in != "oauth":
            return None
        if self.provider == "other":
            return OAuth(self.sign_in_url.strip(), self.token_url.strip(), self.scope.strip())
        found, tenant = PRESETS[self.provider].oauth, domain_in(self.tenant) or "common"
        return found and found._replace(
            page=found.page.format(tenant=tenant), tokens=found.tokens.format(tenant=tenant)
        )

    @property
    def client_secret_entry(self) -> str:
        return self.client_key if self.provider in ("gmail", "other") else ""

    def caption(self) -> str:
        if self.is_folder:
            return PureWindowsPath(self.folder.strip()).name
        return self.address.strip().partition("@")[2]

    def gap(self) -> str:
        is_open = self.later and not (self.is_folder or self.address.strip())
        return "Choose your mail provider, enter your address and sign in." * is_open

    def flaws(self, node: Node) -> Iterator[str]:
        if self.gap():
            return
        if not address_in(self.address) and (self.address.strip() or not self.is_folder):
            yield "has no valid mail address. Enter yours, such as you@example.com."
        for number, line in enumerate(self.allowed if self.may_send else (), 1):
            if not rule_in(line):
                yield f"has no address or domain as recipient no. {number}. Enter one, or remove the row."
        if not self.is_folder:
            yield from self._server_flaws()
            yield from self._sign_in_flaws()
        elif not self.folder.strip():
            yield "has no folder. Choose one that holds .eml files."

    def _server_flaws(self) -> Iterator[str]:
        if not _is_host(self.imap.host):
            yield "has no valid incoming server. Enter its name alone, such as imap.example.com."
        if self.smtp.host and not _is_host(self.smtp.host):
            yield "has no valid outgoing server. Enter its name alone, such as smtp.example.com."
        if not self.login.isprintable():
            yield "has a user name with a line break or a hidden character. Type it again."

    def _sign_in_flaws(self) -> Iterator[str]:
        if self.sign_in == "password":
            if not (self.key or self.key_env):
                hint = PRESETS[self.provider].password_hint if self.provider in PRESETS else "Enter it."
                yield f"has no password. {hint}"
        elif not (oauth := self.oauth):
            yield f"cannot use the browser for {PRESETS[self.provider].title}. Choose an app password."
        elif not self.client_id.strip():
            yield "has no client id. Register an app of your own at the provider, and enter its id."
        elif not all(map(_is_safe_address, (oauth.page, oauth.tokens))):
            yield "needs the addresses of the sign-in page and of the tokens. Enter both, with https://."

    def wants(self) -> Iterator[Want]:
        if self.gap():
            return
        if self.is_folder:
            if folder := self.folder.strip():
                yield Want("write", folder)
            return
        yield Want("mailbox", f"{self.login} at {self.imap.host}")
        if self.can_send:
            yield Want("send", f"{self.own_address} through {self.smtp.host}")
        hosts = " and ".join(dict.fromkeys([self.imap.host, *[self.smtp.host] * self.can_send]))
        if oauth := self.oauth:
            if self.provider == "other":
                yield from (Want("host", origin) for one in oauth[:2] if (origin := origin_of(one)))
            if self.client_secret_entry:
                yield Want("key", self.client_secret_entry, host_of(oauth.tokens))
            return
        if self.key:
            yield Want("key", self.key, hosts)
        if self.key_env:
            yield Want("variable", self.key_env, hosts)

    def holds_key(self) -> bool:
        from studio.nodes.guards.secrets import has_key_shape

        names = (self.key, self.key_env, self.client_key)
        return any(_APP_PASSWORD.fullmatch(name.strip()) for name in names) or has_key_shape(*names)


def _is_host(host: str) -> bool:
    return bool(domain_in(host) or re.fullmatch(r"[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*", host))


def _is_safe_address(address: str) -> bool:
    origin = origin_of(address)
    return bool(origin and (origin.startswith("https:") or is_this_computer(origin)))
