"""Removes the instances that were added, one step a call, never taking one that runs a task."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from ecs_medic.diagnosis.capacity import HOST_ARRIVAL
from ecs_medic.model.capacity import Group, Instance
from ecs_medic.model.lookups import AwsError, ignoring
from ecs_medic.remedies.add_capacity.loan import commit
from ecs_medic.remedies.case import Journal
from ecs_medic.remedies.instances import host_to_return, is_empty, why_instance_must_stay
from ecs_medic.remedies.protocol import (
    Writer,
    request_id,
    set_instance_status,
)
from ecs_medic.status.ledger import Drain, Ledger, Loan, Resize
from ecs_medic.status.record import ConflictError
from ecs_medic.status.repair import MOST_FAILURES, WRITE_SHOWS
from ecs_medic.text import plain

_DRAIN_SHOWS = timedelta(seconds=25)
_DRAIN_ENDS = timedelta(minutes=75)  # a deregistration delay can be an hour
_SECOND_THOUGHTS = timedelta(minutes=5)
_LONGEST_RETURN = timedelta(hours=3)


def repay(writer: Writer, journal: Journal) -> float:
    waits = [0]
    for name in journal.status.groups:
        ledger = journal.records.load_or_start(Ledger, Ledger.key_for(journal.service_id.region, name))
        if loan := next((each for each in ledger.loans_of(journal.status.key) if not each.closed), None):
            loan.due_at = loan.due_at or journal.now
            waits.append(min(120, round((journal.now - loan.due_at).total_seconds() / 8)))
            _Repayment(writer, journal, ledger, loan).take_a_step(name)
    return max(waits)


@dataclass(frozen=True)
class _Repayment:
    writer: Writer
    journal: Journal
    ledger: Ledger
    loan: Loan

    def take_a_step(self, name: str) -> None:
        try:
            try:
                self._step(self.journal.lookups.group(name).result())
            except AwsError as error:
                self.loan.problem = plain(str(error), 500)
                if not error.transient:
                    self.loan.failures += 1
                if self.loan.failures > 2 * MOST_FAILURES:
                    self._give_up()
            self.journal.records.save(self.ledger)
        except ConflictError:
            pass  # another service has written the ledger, so the next step starts from that

    def _give_up(self) -> None:
        """Not even the group can be read, as after an upgrade that took the right away."""
        ledger, loan = self.ledger, self.loan
        left = [loan.written_off or f"scaling it back in keeps failing ({loan.problem})"]
        if ledger.drain and ledger.drain.service == self.loan.service:
            left.append(f"{ledger.drain.instance} may still be DRAINING")
            ledger.drain = None
        if ledger.first_maximum is not None:
            left.append(f"its maximum size may still be raised from {ledger.first_maximum}")
        if ledger.resize and ledger.resize.service == self.loan.service:
            left.append(f"a resize from {ledger.resize.before} to {ledger.resize.target} may have been made")
            ledger.resize = None
        loan.written_off, loan.closed, loan.taken_back = "; ".join(left), True, False

    def _step(self, group: Group | None) -> None:
        ledger, loan, now = self.ledger, self.loan, self.journal.now
        if not group or group.deleting:
            loan.units, loan.closed, ledger.drain, ledger.resize = 0, True, None, None
            return
        if not ledger.align(group.desired, now):
            return
        if loan.units and not loan.written_off:
            loan.written_off = self._why_not_at_all(group)
        if not loan.units or loan.written_off:
            self._finish(group)
        elif ledger.drain:
            if ledger.drain.service == self.loan.service:
                self._follow_drain(group, ledger.drain)
        elif self.journal.lookups.refreshing(group.name).value is False:
            self._choose(group)

    def _why_not_at_all(self, group: Group) -> str:
        loan = self.loan
        loan.their_size = loan.size_set_by_another(self.journal.lookups.activities(group.name).value or [])
        if loan.raised and loan.their_size is not None:
            theirs, ours = loan.their_size, loan.raised[1]
            result = "that number is kept" if theirs == ours else f"ecs-medic overwrote that with {ours}"
            when = "at about the time of" if loan.unanswered else "just before"
            return f"someone set its desired capacity to {theirs} {when} the scale-out, and {result}"
        if (
            self.journal.settings_of(self.journal.service_id).settings.keep_hosts
            and not self.journal.status.recalled
        ):
            return "keep_hosts is set"
        if group.desired <= group.minimum:
            return f"its minimum size is now {group.minimum}"
        if loan.failures >= MOST_FAILURES:
            return f"scaling it back in keeps failing ({loan.problem or 'the call has no effect'})"
        if loan.due_at and self.journal.now - loan.due_at > _LONGEST_RETURN:
            return loan.problem or "no instance could be removed in time"
        return "its Terminate process is suspended" if "Terminate" in group.suspended else ""

    def _choose(self, group: Group) -> None:
        loan, now, hosts = self.loan, self.journal.now, self.journal.lookups.hosts().value
        activities = self.journal.lookups.activities(group.name).value
        if hosts is None or activities is None:
            return
        launches = [each for each in activities if each.launch]
        owed = min(loan.units, group.desired - group.minimum)
        if group.unlaunched:
            # Lowering the number is safe only while there is no host for the group to pick.
            given_up = "Launch" in group.suspended or (launches and launches[0].failed)
            if given_up or now - loan.at > HOST_ARRIVAL:
                self._resize(group, min(owed, group.unlaunched))
            return
        joined = {host.instance_id for host in hosts}
        strays = [
            each for each in group.members if each.id not in joined and each.id not in loan.hosts_before
        ]
        if strays and any(now - each.started_at < HOST_ARRIVAL and not each.failed for each in launches):
            return
        if stray := next((each for each in strays if not why_instance_must_stay(group, each, owed)), None):
            self._resize(group, stray.weight, stray)
            return
        choice = host_to_return(self.journal.lookups, group, owed)
        if choice.host:
            host = choice.host
            self.ledger.drain = Drain(
                service=self.loan.service, host=host.arn, instance=host.instance_id, at=now
            )
            self.journal.records.save(self.ledger)
            try:
                self._set_status(self.ledger.drain, "DRAINING")
            except AwsError as error:
                if error.changed_nothing:
                    self.ledger.drain = None
                raise
        elif choice.may_change or any(
            other is not loan for other in self.ledger.outstanding if not other.due_at
        ):
            loan.problem = choice.why_none
        elif loan.due_at and now - loan.due_at >= _SECOND_THOUGHTS:
            loan.written_off = choice.why_none

    def _follow_drain(self, group: Group, drain: Drain) -> None:
        hosts, age = self.journal.lookups.hosts().value, self.journal.now - drain.at
        if hosts is None or age < _DRAIN_SHOWS:
            return
        host = next((each for each in hosts if each.arn == drain.host), None)
        instance = next((each for each in group.members if each.id == drain.instance), None)
        if not host or not instance or host.status != "DRAINING":
            if age > WRITE_SHOWS:
                self.ledger.drain, self.loan.failures = None, self.loan.failures + 1
        elif why_instance_must_stay(group, instance, min(self.loan.units, group.desired - group.minimum)):
            self._undrain(drain)
        elif is_empty(self.journal.lookups, host):
            self._resize(group, instance.weight, instance)
        elif age > _DRAIN_ENDS:
            self.loan.written_off = (
                f"{drain.instance} was drained and did not empty, so it is in service again"
            )

    def _resize(self, group: Group, units: int, instance: Instance | None = None) -> None:
        ledger, target = self.ledger, group.desired - units
        ledger.resize = Resize(
            service=self.loan.service,
            rollout=self.loan.rollout,
            before=group.desired,
            target=target,
            at=self.journal.now,
            instance=instance.id if instance else "",
        )
        self.journal.records.save(ledger)
        scaling = self.writer.autoscaling
        try:
            if instance:
                ended = scaling.terminate_instance_in_auto_scaling_group(
                    InstanceId=instance.id, ShouldDecrementDesiredCapacity=True
                )
                self._note(f"Terminated {instance.id}.", request_id(ended))
            else:
                lowered = scaling.set_desired_capacity(
                    AutoScalingGroupName=group.name, DesiredCapacity=target
                )
                self._note(f"Lowered {group.name} to {target}.", request_id(lowered))
        except AwsError as error:
            if error.changed_nothing:
                ledger.resize = None  # or it would later count as a write that had no effect
            raise
        commit(self.journal.records, ledger)

    def _finish(self, group: Group) -> None:
        ledger, loan = self.ledger, self.loan
        hopeless = loan.failures >= 2 * MOST_FAILURES
        shrunk = loan.raised is not None and loan.their_size == group.desired <= loan.raised[0]
        loan.taken_back = shrunk and not hopeless
        if ledger.drain and ledger.drain.service == self.loan.service:
            if hopeless:
                loan.written_off += f"; {ledger.drain.instance} may still be DRAINING"
                ledger.drain = None
            else:
                self._undrain(ledger.drain)
        if ledger.first_maximum is not None and not ledger.outstanding:
            ours = ledger.has_set(group.maximum)
            if not ours and any(self.journal.now - each.at < WRITE_SHOWS for each in ledger.loans):
                return  # the raise may not show yet
            if ours and (hopeless or group.desired > ledger.first_maximum):
                left = f"its maximum size stays at {group.maximum}, up from {ledger.first_maximum}"
                loan.written_off = "; ".join(filter(None, (loan.written_off, left)))
                loan.taken_back = False
            elif ours:
                reply = self.writer.autoscaling.update_auto_scaling_group(
                    AutoScalingGroupName=group.name, MaxSize=ledger.first_maximum
                )
                self._note(f"Restored the maximum of {group.name}.", request_id(reply))
            ledger.first_maximum = ledger.raised_maximum = ledger.earlier_maximum = None
        loan.closed = True

    def _undrain(self, drain: Drain) -> None:
        hosts = self.journal.lookups.hosts().value
        if hosts is None or any(host.arn == drain.host for host in hosts):
            self._set_status(drain, "ACTIVE")
        self.ledger.drain = None

    def _set_status(self, drain: Drain, status: Literal["ACTIVE", "DRAINING"]) -> None:
        with ignoring("MISSING"):  # an instance that has gone needs nothing more
            written = set_instance_status(self.writer, self.journal.service_id.cluster, drain.host, status)
            self._note(f"Set {drain.instance} to {status}.", written)

    def _note(self, what: str, written: str) -> None:
        self.journal.status.note(what, self.journal.now, written)
