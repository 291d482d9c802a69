"""Works out when a group's loan is due, and what to say of one that has ended."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from ecs_medic.diagnosis.capacity import HOST_ARRIVAL
from ecs_medic.model.capacity import Group
from ecs_medic.model.vocabulary import Verdict
from ecs_medic.model.wording import counted
from ecs_medic.remedies.add_capacity.loan import why_not_arrived
from ecs_medic.remedies.case import Situation
from ecs_medic.remedies.protocol import (
    LONGEST_LOAN,
    Review,
)
from ecs_medic.status.ledger import Ledger, Loan
from ecs_medic.status.record import ConflictError, Records


def review_ledger(group: str, ledger: Ledger, situation: Situation) -> Iterator[Review]:
    mine = ledger.loans_of(situation.status.key)
    yield from (_ended(situation, group, ledger, loan) for loan in mine if loan.closed)
    owed = [loan for loan in mine if not loan.closed]
    stuck = situation.diagnosis.verdict is Verdict.STUCK
    yield Review(
        group,
        due=any(_is_due(situation, group, loan) for loan in owed),
        while_needed=bool(owed),
        in_vain=bool(owed) and stuck and any(why_not_arrived(group, ledger, situation)),
        settled=not owed,
        then=None if owed == mine != [] else partial(_forget, ledger.key, situation.status.key),
    )


def _is_due(situation: Situation, group: str, loan: Loan) -> bool:
    age = situation.now - loan.at
    if loan.due_at or loan.written_off or age > LONGEST_LOAN:
        return True
    # Whoever's number was overwritten should hear of it now.
    activities = situation.lookups.activities(group).value if age < HOST_ARRIVAL else None
    return loan.size_set_by_another(activities or []) is not None


def _forget(key: str, service: str, records: Records) -> None:
    def drop_closed(ledger: Ledger) -> Ledger:
        ledger.loans = [each for each in ledger.loans if not (each.service == service and each.closed)]
        return ledger

    if not (ledger := records.change(Ledger, key, drop_closed)).loans:
        with suppress(ConflictError):
            records.delete(ledger)


def _ended(situation: Situation, group: str, ledger: Ledger, loan: Loan) -> Review:
    if not loan.written_off:
        return Review(group, text=f"{group} is scaled back in.")
    if loan.taken_back:
        return Review(group, text=f"Nothing is left of the scale-out of {group}: {loan.written_off}.")
    grown = loan.raised and loan.their_size == ledger.expected > loan.raised[1]
    if loan.their_size is not None and not grown:
        text = f"{group} is not scaled in any further: {loan.written_off}."
    elif loan.units:
        text = (
            f"{group} keeps {counted(loan.units, 'unit')} of the capacity that was added: {loan.written_off}."
        )
    else:
        text = f"{group} is scaled back in, but {loan.written_off}."
    show = situation.command(
        "autoscaling", "describe-auto-scaling-groups", "--auto-scaling-group-names", group
    )
    commands = (show, *_by_hand(situation, situation.lookups.group(group).value, ledger, loan))
    return Review(group, text=text, alert=f"{group}/{loan.rollout}", left_behind=True, commands=commands)


def _by_hand(situation: Situation, group: Group | None, ledger: Ledger, loan: Loan) -> tuple[str, ...]:
    """Changes to the group are offered only while it is seen to be as the ledger left it."""
    if not group or group.desired != ledger.expected:
        return ()
    if loan.their_size is not None:
        # Only upwards: told to shrink, the group would pick an instance that may be serving.
        size = ("--auto-scaling-group-name", group.name, "--desired-capacity", loan.their_size)
        lost = group.desired < loan.their_size <= group.maximum
        return (situation.command("autoscaling", "set-desired-capacity", *size),) if lost else ()
    if (
        not loan.units
        or group.desired <= group.minimum
        or situation.settings_of(situation.service_id).settings.keep_hosts
    ):
        return ()
    drain = (
        "--cluster",
        situation.service_id.cluster,
        "--container-instances",
        "CONTAINER_INSTANCE_ARN",
        "--status",
        "DRAINING",
    )
    terminate = ("--instance-id", "INSTANCE_ID", "--should-decrement-desired-capacity")
    return (
        situation.command("ecs", "update-container-instances-state", *drain),
        situation.command("autoscaling", "terminate-instance-in-auto-scaling-group", *terminate),
    )
