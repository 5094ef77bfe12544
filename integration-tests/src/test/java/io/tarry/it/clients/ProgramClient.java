package io.tarry.it.clients;

import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.RunningBroker;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A library inside a small program that takes one of two command lines, and prints the values it consumes.
 *
 * <pre>
 * produce ADDRESS TOPIC DELAY VALUE...
 * consume ADDRESS TOPIC GROUP COUNT
 * </pre>
 */
record ProgramClient(List<String> command, Map<String, String> environment) implements ClientLibrary {
    static ProgramClient of(Object... command) {
        return new ProgramClient(Stream.of(command).map(Object::toString).toList(), Map.of());
    }

    static ProgramClient java(String classPath, Class<?> program) {
        return of(
                Path.of(System.getProperty("java.home"), "bin", "java"),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                program.getName());
    }

    @Override
    public void produce(RunningBroker broker, String topic, String delay, List<String> values) {
        run(Stream.concat(Stream.of("produce", broker.address(), topic, delay), values.stream()));
    }

    @Override
    public List<String> consume(RunningBroker broker, String topic, String group, int count) {
        return run(Stream.of("consume", broker.address(), topic, group, "" + count));
    }

    private List<String> run(Stream<String> arguments) {
        try (ChildProcess program =
                ChildProcess.start(Stream.concat(command.stream(), arguments).toList(), environment)) {
            return program.awaitSuccess();
        }
    }
}
