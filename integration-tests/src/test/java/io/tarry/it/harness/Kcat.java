package io.tarry.it.harness;

import java.util.ArrayList;
import java.util.List;

/** kcat, and so librdkafka. A test that uses it is skipped where it is missing, unless the build requires it. */
public final class Kcat implements AutoCloseable {
    private final RunningBroker broker;
    private final List<ChildProcess> started = new ArrayList<>();

    public Kcat(RunningBroker broker) {
        this.broker = broker;
    }

    /** Runs kcat with these arguments, which are split at spaces. */
    public ChildProcess start(String arguments) {
        requireInstalled();
        ChildProcess kcat = ChildProcess.start(List.of(("kcat -b " + broker.address() + " " + arguments).split(" +")));
        started.add(kcat);
        return kcat;
    }

    /** Produces one record for each line, and returns the finished process. */
    public ChildProcess produce(String topic, String options, List<String> lines) {
        ChildProcess kcat = start("-P -t " + topic + " " + options).input(String.join("\n", lines) + "\n");
        kcat.awaitSuccess();
        return kcat;
    }

    /** Reads a topic to its end. */
    public List<String> consume(String topic, String options) {
        return start("-C -e -q -X check.crcs=true -X fetch.wait.max.ms=10 -t " + topic + " " + options)
                .awaitSuccess();
    }

    @Override
    public void close() {
        started.forEach(ChildProcess::close);
    }

    public static void requireInstalled() {
        Programs.require("kcat");
    }
}
