package io.tarry.bench.load;

import io.tarry.bench.Bench;
import io.tarry.bench.Benchmark;
import io.tarry.bench.client.BenchHttp;
import io.tarry.bench.client.BenchTopic;
import io.tarry.bench.client.FetchReader;
import io.tarry.bench.client.ProduceRequests;
import io.tarry.bench.client.RequestPump;
import io.tarry.bench.report.Figure;
import io.tarry.bench.server.BenchCluster;
import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.FutureTask;

/**
 * Sends one load to three nodes with one shard, and to six nodes with six shards. The nodes share this machine's cores, so their throughput says
 * nothing about separate machines. What is measured is each node's own CPU time and disk, from which the capacity of a cluster follows.
 */
public record ScaleOut(String name, ProduceLoad load) implements Benchmark {
    private static final BenchCluster.Size SIX_NODES = new BenchCluster.Size(6, 6);
    private static final int TOPICS = 6;
    private static final int CONNECTIONS_PER_TOPIC = 2;

    /** The load on one topic, which has one leader. */
    private record Feed(BrokerProcess leader, BenchTopic topic, RequestPump pump) {}

    private record Figures(Figure busiest, Figure withoutCompiler, Figure all, Figure fullest) {
        static Figures named(String name) {
            return new Figures(
                    Figure.rate(name + ", per CPU-second of the busiest node", "records"),
                    Figure.rate(name + ", the same without the JIT compiler's threads", "records"),
                    Figure.rate(name + ", per CPU-second of all nodes", "records"),
                    Figure.cost(name + ", the fullest node's share of the data", "%"));
        }
    }

    @Override
    public List<Figure> run(Bench bench) throws Exception {
        Figures three = Figures.named(name + " on 3 nodes and 1 shard");
        Figures six = Figures.named(name + " on 6 nodes and 6 shards");
        bench.eachOn(BenchCluster.Size.THREE_NODES, cluster -> measure(bench, cluster, three), Contender.TARRY);
        bench.eachOn(
                SIX_NODES,
                cluster -> measure(bench, cluster, six),
                load.delays() ? new Contender[] {Contender.TARRY} : new Contender[] {Contender.TARRY, Contender.KAFKA});
        return List.of(
                three.busiest(),
                six.busiest(),
                three.withoutCompiler(),
                six.withoutCompiler(),
                three.all(),
                six.all(),
                three.fullest(),
                six.fullest());
    }

    private void measure(Bench bench, BenchCluster cluster, Figures figures) throws Exception {
        var feeds = new ArrayList<Feed>();
        while (feeds.size() < TOPICS) {
            BenchTopic topic =
                    cluster.createTopic("load-" + feeds.size(), load.shape().partitions());
            BrokerProcess leader = cluster.leaderOf(topic);
            feeds.add(new Feed(leader, topic, new RequestPump(leader, CONNECTIONS_PER_TOPIC)));
        }
        warmUp(feeds, bench.warmUpTime().multipliedBy(cluster.nodes().size()).dividedBy(BenchCluster.REPLICAS));
        bench.repeat(() -> {
            List<CpuMeter> meters = cluster.nodes().stream().map(CpuMeter::new).toList();
            List<CpuMeter> withoutCompiler = cluster.nodes().stream()
                    .map(node -> new CpuMeter(() -> node.cpuSeconds() - node.compilerCpuSeconds()))
                    .toList();
            long records = send(
                    feeds,
                    /* hasSmallRequests= */ false,
                    bench.runTime(),
                    ProduceLoad.MAX_RUN_BYTES_PER_MS * bench.runTime().toMillis());
            Thread.sleep(CpuMeter.IDLE_WAIT_MS);
            DoubleSummaryStatistics cpuSeconds =
                    meters.stream().mapToDouble(CpuMeter::cpuSeconds).summaryStatistics();
            figures.busiest().add(cluster.contender(), records / cpuSeconds.getMax());
            figures.withoutCompiler()
                    .add(
                            cluster.contender(),
                            records
                                    / withoutCompiler.stream()
                                            .mapToDouble(CpuMeter::cpuSeconds)
                                            .max()
                                            .orElseThrow());
            figures.all().add(cluster.contender(), records / cpuSeconds.getSum());
        });
        for (Feed feed : feeds) {
            feed.pump().close();
            readBack(feed);
        }
        figures.fullest().add(cluster.contender(), 100 * fullestShare(cluster));
    }

    /** All nodes compile their code on the same cores, so more nodes get more time.  */
    private void warmUp(List<Feed> feeds, Duration time) throws Exception {
        WarmUp.run(time, (hasSmallRequests, part, maxBytes) -> send(feeds, hasSmallRequests, part, maxBytes));
    }

    /** Feeds all topics at once, and returns the number of records. */
    private long send(List<Feed> feeds, boolean hasSmallRequests, Duration time, long maxBytes) throws Exception {
        var tasks = new ArrayList<FutureTask<Long>>();
        for (Feed feed : feeds) {
            List<ProduceRequests.Encoded> requests = hasSmallRequests
                    ? load.smallRequests(feed.topic(), feed.leader().contender())
                    : load.requests(feed.topic(), feed.leader().contender());
            tasks.add(new FutureTask<>(() -> feed.pump().sendFor(requests, time, maxBytes / feeds.size())));
        }
        tasks.forEach(task -> new Thread(task).start());
        long records = 0;
        for (FutureTask<Long> task : tasks) {
            records += task.get();
        }
        return records;
    }

    private void readBack(Feed feed) throws Exception {
        if (load.delays()) {
            var unused = new BenchHttp(feed.leader())
                    .timeMs(
                            "GET",
                            "/api/delayed/stats?topic=" + feed.topic().name(),
                            "\"pending\":" + feed.pump().records() + ",");
        } else {
            try (var reader = new FetchReader(feed.leader(), feed.topic())) {
                reader.expect(feed.pump().records());
            }
        }
    }

    /** Compares the disk of the fullest node with one copy of all data. */
    private static double fullestShare(BenchCluster cluster) throws IOException, InterruptedException {
        var bytes = new LongSummaryStatistics();
        for (BrokerProcess node : cluster.nodes()) {
            node.kill(); // Otherwise files would vanish while they are counted.
            bytes.accept(node.diskBytes("."));
        }
        return (double) bytes.getMax() * BenchCluster.REPLICAS / bytes.getSum();
    }
}
