"""What can go wrong around a group of workers. Each fault mends its own cause and no more."""

import time

from tests.support.proxy import Cut


class Faults:
    def __init__(self, deployment, kafka, timescale, proxy, random):
        self.deployment, self.kafka, self.timescale = deployment, kafka, timescale
        self.proxy, self.random = proxy, random
        self.workers = [self._new_worker() for _ in range(2)]

    @property
    def kinds(self):
        return [
            self.sigkill,
            self.freeze_past_the_session_timeout,
            self.join_or_leave,
            self.crash_the_database,
            self.restart_the_broker,
            self.cut_before_commit,
            self.cut_after_commit,
        ]

    def wait_for_recovery(self):
        self.deployment.wait_for_members(len(self.workers))

    def sigkill(self):
        self._take_a_worker().kill()
        self.workers.append(self._new_worker())

    def freeze_past_the_session_timeout(self):
        worker = self.random.choice(self.workers)
        worker.freeze()
        self.deployment.wait_for_members(len(self.workers) - 1)
        self.deployment.wait_for(lambda: self.deployment.backlog() <= 0, "the others to take over")
        worker.thaw()

    def join_or_leave(self):
        if len(self.workers) < 3:
            self.workers.append(self._new_worker())
        else:
            worker = self._take_a_worker()
            assert worker.terminate() == 0, worker.log

    def crash_the_database(self):
        self._bounce(self.timescale, self.timescale.crash_signal)

    def restart_the_broker(self):
        self._bounce(self.kafka, self.kafka.stop_signal)

    def cut_before_commit(self):
        self._cut(Cut.BEFORE_COMMIT)

    def cut_after_commit(self):
        self._cut(Cut.AFTER_COMMIT)

    def _new_worker(self):
        return self.deployment.start_worker("--db", self.proxy.url)

    def _take_a_worker(self):
        return self.workers.pop(self.random.randrange(len(self.workers)))

    def _bounce(self, server, how):
        server.stop(how)
        time.sleep(self.random.uniform(0.5, 3))
        server.start()

    def _cut(self, cut):
        self.proxy.cut_next_commit(cut)
        self.deployment.wait_for(self.proxy.has_cut.is_set, "a commit to cut")
