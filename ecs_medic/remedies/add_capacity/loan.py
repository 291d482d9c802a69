"""Lends an Auto Scaling group instances, and finds out what came of that."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ecs_medic.diagnosis.capacity import HOST_ARRIVAL
from ecs_medic.model.lookups import AwsError
from ecs_medic.model.wording import some_of, span
from ecs_medic.remedies.case import Attempt, Situation
from ecs_medic.remedies.plan import Command
from ecs_medic.remedies.protocol import (
    PreconditionFailedError,
    Writer,
    request_id,
)
from ecs_medic.status.ledger import Ledger, Loan, Resize
from ecs_medic.status.record import ConflictError, Records
from ecs_medic.status.repair import WRITE_SHOWS


@dataclass(frozen=True)
class Growth(Command):
    group: str
    hosts: int
    units: int  # of desired capacity
    desired: int  # as it was judged
    exceed: bool  # the group's maximum may be raised


def lend(growth: Growth, writer: Writer, attempt: Attempt) -> str:
    table, now, status = attempt.records, attempt.now, attempt.status
    name, service, rollout = growth.group, status.key, attempt.repair.rollout
    # The ledger is read before the group, so that a loan made in between fails our conditional write.
    ledger = table.load_or_start(Ledger, Ledger.key_for(attempt.service_id.region, name))
    group = attempt.lookups.group(name).result()
    if not group or not ledger.align(group.desired, now):
        with suppress(ConflictError):
            table.save(ledger)
        raise PreconditionFailedError("the group is being resized" if group else "the group no longer exists")
    if any(loan.rollout == rollout and loan.units for loan in ledger.loans_of(service)):
        attempt.checkpoint()
        return ""
    target = group.desired + growth.units
    if group.desired != growth.desired or (target > group.maximum and not growth.exceed):
        raise PreconditionFailedError("the group has been resized since the diagnosis")

    status.groups = sorted({*status.groups, name})
    attempt.checkpoint()
    ledger.loans = [each for each in ledger.loans if (each.service, each.rollout) != (service, rollout)]
    before = tuple(instance.id for instance in group.instances)
    loan = Loan(service=service, rollout=rollout, at=now, hosts=growth.hosts, hosts_before=before)
    loan.raised, loan.unanswered = (group.desired, target), True
    ledger.loans.append(loan)
    ledger.resize = Resize(service=service, rollout=rollout, before=group.desired, target=target, at=now)
    if raising := target > group.maximum:
        ledger.record_raise(group.maximum, target)
    record_before_the_write(table, ledger)
    try:
        if raising:
            writer.autoscaling.update_auto_scaling_group(AutoScalingGroupName=name, MaxSize=target)
            raising = False
        # Always by this call, so that the group's activities tell our resize from most others.
        reply = writer.autoscaling.set_desired_capacity(AutoScalingGroupName=name, DesiredCapacity=target)
    except AwsError as error:
        if error.changed_nothing:
            # Otherwise someone else's resize to the same number would be taken for our loan.
            ledger.resize = None
            if raising:
                ledger.withdraw_raise()
            with suppress(ConflictError):
                table.save(ledger)
        raise
    commit(table, ledger)
    return request_id(reply)


def record_before_the_write(records: Records, ledger: Ledger) -> None:
    try:
        records.save(ledger)
    except ConflictError:
        raise PreconditionFailedError("another service is resizing the group") from None


def commit(records: Records, ledger: Ledger) -> None:
    """Another service may have seen the resize land, and committed it for us."""
    resize = ledger.resize

    def answered(latest: Ledger) -> None:
        for loan in latest.loans:
            if resize and (loan.service, loan.at) == (resize.service, resize.at):
                loan.unanswered = False
        if latest.resize == resize:
            latest.commit()

    records.change(Ledger, ledger.key, answered)


def ledgers(situation: Situation) -> Iterator[tuple[str, Ledger]]:
    for name in situation.status.groups:
        yield name, situation.load(Ledger, Ledger.key_for(situation.service_id.region, name))


def instances_lent(situation: Situation) -> int:
    mine = (loan for _, ledger in ledgers(situation) for loan in ledger.loans_of(situation.status.key))
    return sum(loan.hosts for loan in mine if loan.units and not loan.closed)


def was_lent(growth: Growth, rollout: str, situation: Situation) -> bool:
    for name, ledger in ledgers(situation):
        if name == growth.group and (group := situation.lookups.group(name).value):
            ledger.align(group.desired, situation.now)  # on this copy only
            mine = (loan for loan in ledger.loans_of(situation.status.key) if loan.rollout == rollout)
            return any(loan.units and not loan.unconfirmed for loan in mine)
    return False


def why_not_arrived(name: str, ledger: Ledger, situation: Situation) -> Iterator[str]:
    """Nothing if the lent instances have arrived, or still may."""
    lookups = situation.lookups
    group, hosts = lookups.group(name).value, lookups.hosts().value
    if not group or hosts is None:
        return
    for loan in ledger.loans_of(situation.status.key):
        new = [each.id for each in group.members if each.id not in loan.hosts_before]
        if any(host.instance_id in new for host in hosts):
            continue
        activities = lookups.activities(name).value or []
        failed = [each for each in activities if each.failed and each.started_at >= loan.at - WRITE_SHOWS]
        if failed and not new:
            yield f"The added instance failed to launch: {failed[0].message}"
        elif situation.now - loan.at >= HOST_ARRIVAL:
            which = f"{some_of(new)} never registered with the cluster" if new else "it has no new instance"
            yield f"{span(situation.now - loan.at)} after the group was scaled out, {which}."
