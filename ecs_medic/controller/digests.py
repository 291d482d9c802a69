"""Sends and resolves the digests. What one says is read afresh from its services' incidents."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from ecs_medic.context import Context
from ecs_medic.controller.outbox import deliver
from ecs_medic.model.notice import Notice
from ecs_medic.model.service import ServiceId
from ecs_medic.notifications.account_alerts import digest_line, digest_notice, digest_resolved
from ecs_medic.notifications.alerts import reminder
from ecs_medic.status.account import ACCOUNT_STATUS, INSTALL, OUTAGE, AccountStatus, Digest, SweepState
from ecs_medic.status.incident import Incident
from ecs_medic.status.record import ConflictError
from ecs_medic.status.service import ServiceStatus

_BETWEEN_UPDATES = timedelta(minutes=10)
_GATHERS_FOR, _SENDS_WITHIN = timedelta(seconds=10), timedelta(minutes=1)
_MOST_LINES = 500


def send_digests(context: Context, state: SweepState, watched: set[str]) -> None:
    """`watched` are the services with a lease, which every open incident has."""
    settled = state.settled_at and context.now >= state.settled_at
    digests = [
        each for each in context.table.all(Digest) if each.key == OUTAGE or (each.key == INSTALL and settled)
    ]
    incidents = _incidents(context, watched if digests else ())
    for digest in digests:
        members = [each for each in incidents if each.is_in_digest(digest.key)]
        with suppress(ConflictError):
            if members:
                _update(context, digest, [each for each in members if each.stuck_at])
            elif not digest.sent_at or deliver(context, digest_resolved(context.now, digest)):
                context.table.delete(digest)


def announce_outage(context: Context, status: ServiceStatus) -> None:
    """An outage's first message, and its first page, do not wait for the sweep, which adds the rest."""
    ours, now = status.incident, context.now
    if not (ours and ours.stuck_at and ours.is_in_digest(OUTAGE)):
        return
    digest = context.table.load(Digest, OUTAGE)
    if not digest or not digest.opened_at or now - digest.opened_at < _GATHERS_FOR:
        return
    if _is_being_sent(context, digest) or (digest.sent_at and (digest.down or not ours.capacity_lost)):
        return
    account = context.table.load_or_start(AccountStatus, ACCOUNT_STATUS)
    if account.in_outage(now):
        incidents = _incidents(context, {status.key, *account.failing, *digest.lines})
        with suppress(ConflictError):
            _update(context, digest, [e for e in incidents if e.stuck_at and e.is_in_digest(OUTAGE)])


def _incidents(context: Context, services: Iterable[str]) -> list[Incident]:
    records = (context.table.load(ServiceStatus, key) for key in sorted(services))
    return [each.incident for each in records if each and each.incident]


def _is_being_sent(context: Context, digest: Digest) -> bool:
    return bool(digest.sending_at and context.now - digest.sending_at < _SENDS_WITHIN)


def _is_due(context: Context, digest: Digest) -> bool:
    """An early message names few of them, so the pause after it is as short as it was early."""
    if not digest.sent_at or not digest.opened_at:
        return True
    return context.now - digest.sent_at >= min(_BETWEEN_UPDATES, 2 * (digest.sent_at - digest.opened_at))


def _send(context: Context, digest: Digest, notice: Notice) -> bool:
    """The first save lets only one of the watchers and the sweep go on."""
    if _is_being_sent(context, digest):
        return False
    digest.sending_at = context.now
    context.table.save(digest)
    sent = deliver(context, notice)
    digest.sending_at = None  # for the caller to save, with what was sent
    return sent


def _update(context: Context, digest: Digest, stuck: list[Incident]) -> None:
    """A service that has lost capacity is told of at once, and other news every so often."""
    now = context.now
    others: set[str] = set()
    if digest.key == OUTAGE:
        account = context.table.load_or_start(AccountStatus, ACCOUNT_STATUS)
        if not account.in_outage(now):
            return  # those that are still stuck now have alerts of their own
        others = account.failing_in_outage(now) - {each.service for each in stuck}
    stuck = sorted(stuck, key=lambda each: not each.capacity_lost)
    lines = {each.service: digest_line(digest, each) for each in stuck[:_MOST_LINES]}
    down = sum(each.capacity_lost for each in stuck)
    news = [each for each in stuck[:_MOST_LINES] if digest.lines.get(each.service) != lines[each.service]]
    urgent = down > digest.down or any(
        each.capacity_lost and each.service not in digest.lines for each in news
    )
    fresh = stuck and (urgent or (_is_due(context, digest) and (news or len(stuck) > digest.sent)))
    if not (fresh or (down and _needs_repeating(context, digest))):
        return
    notice = digest_notice(now, digest, lines, len(stuck), down, len(others))
    if _send(context, digest, notice if fresh else reminder(notice)):
        digest.lines, digest.sent, digest.sent_at = lines, len(stuck), now
        digest.down, digest.capacity_lost = down, bool(down)
        context.table.save(digest)


def _needs_repeating(context: Context, digest: Digest) -> bool:
    every = context.settings_of(ServiceId("", "", "")).settings.remind_every
    return bool(every and digest.sent_at and context.now - digest.sent_at >= every)
