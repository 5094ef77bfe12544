package io.tarry.bench;

import io.tarry.bench.server.BenchCluster;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import io.tarry.bench.server.PageCache;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The options that all benchmarks share, and the methods that run a trial against several brokers, which take turns. */
public final class Bench {
    @Option(names = "--runs", description = "Measured runs of each load (default: ${DEFAULT-VALUE}).")
    int runs = 5;

    @Option(names = "--seconds", description = "The length of a run (default: ${DEFAULT-VALUE}).")
    double seconds = 2;

    @Option(names = "--warm-up", description = "Seconds of load before the first run (default: ${DEFAULT-VALUE}).")
    double warmUpSeconds = 15;

    @Option(
            names = "--widen",
            description = "Multiplies the partitions of the produce loads (default: ${DEFAULT-VALUE}).")
    int widen = 1;

    @Option(
            names = "--timers",
            description =
                    "How many records 'timers' and 'tags' end with. 'series', 'throttled' and 'footprint' use a tenth (default: ${DEFAULT-VALUE}).")
    long timers = 100_000_000;

    @Option(names = "--only", split = ",", description = "Runs only these of: ${COMPLETION-CANDIDATES}.")
    Set<Contender> contenders = EnumSet.allOf(Contender.class);

    @Option(names = "--data-dir", description = "Where the brokers keep their data (default: under benchmarks/target).")
    Path folder = BrokerProcess.ROOT.resolve("benchmarks/target/data");

    @Option(
            names = "--empty-cache",
            description = "Leaves the page cache as it is, where a trial usually fills it first.")
    boolean emptyCache;

    /** What happens before each measured run. It is set while trials take turns. */
    private Run beforeRun = () -> {};

    /** The conditions under which a trial runs. */
    public enum Setup {
        USUAL,
        /** Each run starts with an empty page cache, as on a machine that has just started. */
        EMPTY_CACHE,
        /** The broker has a second listener, with TLS. */
        TLS
    }

    /** The part of a benchmark that runs against one started broker. */
    public interface Trial {
        void run(BrokerProcess server) throws Exception;
    }

    /** A step of a benchmark, such as one measured run. */
    public interface Run {
        void run() throws Exception;
    }

    /**
     * Runs the trial against each of these brokers that {@code --only} allows. Each gets a new process and an empty
     * data folder.
     */
    public void each(Trial trial, Contender... wanted) throws Exception {
        each(Setup.USUAL, trial, wanted);
    }

    public void each(Setup setup, Trial trial, Contender... wanted) throws Exception {
        inTurns(
                setup,
                allowed(wanted)
                        .<Run>map(contender -> () -> {
                            try (BrokerProcess server = server(contender)) {
                                if (setup == Setup.TLS) {
                                    server.addTlsListener();
                                }
                                server.start();
                                trial.run(server);
                            }
                        })
                        .toList());
    }

    private Stream<Contender> allowed(Contender... wanted) {
        return Stream.of(wanted).filter(contenders::contains);
    }

    /** Runs trials together. Each lets the others have a turn before every run that it makes with {@link #repeat}. */
    public void inTurns(Setup setup, List<Run> trials) throws Exception {
        var turns = new Turns();
        beforeRun = () -> {
            turns.pass();
            if (setup == Setup.EMPTY_CACHE) {
                PageCache.empty(folder);
            } else if (trials.size() > 1) {
                PageCache.writeBack(); // Otherwise one broker's pages would be written during the run of the next.
                fillCache();
            }
        };
        try {
            if (setup != Setup.EMPTY_CACHE) {
                fillCache();
            }
            turns.runAll(trials);
        } finally {
            beforeRun = () -> {};
        }
        // Reclaim the memory that the trials freed at once. That is slow after a VM has returned it to its host.
        fillCache();
    }

    private void fillCache() throws IOException {
        if (!emptyCache) {
            PageCache.fill(folder);
        }
    }

    public void both(Trial trial) throws Exception {
        each(trial, Contender.KAFKA, Contender.TARRY);
    }

    /** The part of a benchmark that runs against one started cluster. */
    public interface ClusterTrial {
        void run(BenchCluster cluster) throws Exception;
    }

    public void bothOnThreeNodes(ClusterTrial trial) throws Exception {
        eachOn(BenchCluster.Size.THREE_NODES, trial, Contender.KAFKA, Contender.TARRY);
    }

    public void eachOn(BenchCluster.Size size, ClusterTrial trial, Contender... wanted) throws Exception {
        inTurns(
                Setup.USUAL,
                allowed(wanted).map(contender -> on(size, contender, trial)).toList());
    }

    /** Returns a trial for {@link #inTurns}, which starts a cluster of its own. */
    public Run on(BenchCluster.Size size, Contender contender, ClusterTrial trial) {
        return () -> {
            try (var cluster = new BenchCluster(contender, size, folder)) {
                cluster.start();
                trial.run(cluster);
            }
        };
    }

    public BrokerProcess server(Contender contender) throws IOException, InterruptedException {
        return new BrokerProcess(contender, folder);
    }

    public boolean includes(Contender contender) {
        return contenders.contains(contender);
    }

    public Path folder() {
        return folder;
    }

    public void repeat(Run run) throws Exception {
        for (int i = 0; i < runs; i++) {
            beforeRun.run();
            run.run();
        }
    }

    public Duration runTime() {
        return Duration.ofMillis((long) (seconds * 1000));
    }

    public Duration warmUpTime() {
        return Duration.ofMillis((long) (warmUpSeconds * 1000));
    }

    public int widen() {
        return widen;
    }

    public long timers() {
        return timers;
    }
}
