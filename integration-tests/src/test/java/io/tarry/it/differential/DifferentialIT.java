package io.tarry.it.differential;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.differential.Player.Plan;
import io.tarry.it.differential.scenarios.Scenarios;
import io.tarry.it.harness.ApacheKafka;
import io.tarry.it.harness.Build;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Tarry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;

/**
 * {@code -Dtarry.seed=N} varies the requests. {@code -Dtarry.control=true} puts a second Kafka in Tarry's place and
 * allows no difference at all, which shows whether a new scenario is repeatable. Both brokers' answers are left in
 * {@code target/*.transcript}.
 */
class DifferentialIT {
    private static final long SEED = Long.getLong("tarry.seed", 1);
    private static final boolean CONTROL = Boolean.getBoolean("tarry.control");
    private static final Path COMPATIBILITY_PAGE = Build.LAUNCHER.resolveSibling("docs/compatibility.md");
    private static final Pattern API_ROW = Pattern.compile("(?m)^\\| `([A-Z]\\w+)` \\| ([\\d-]+) \\|");

    private static Versions advertised;
    private static Transcript kafkaSaid;
    private static Transcript tarrySaid;

    @BeforeAll
    static void playEveryScenarioToBothBrokers() throws IOException {
        try (var kafka = new ApacheKafka();
                RunningBroker tarry = CONTROL
                        ? new ApacheKafka()
                        : new Tarry()
                                .withSetting("group.streams.initial.rebalance.delay.ms=0")
                                .start()) {
            Player toKafka = playerFor(kafka);
            Player toTarry = playerFor(tarry);
            advertised =
                    CONTROL ? Versions.advertisedBy(tarry).only(apisWithScenarios()) : Versions.advertisedBy(tarry);
            var plan = new Plan(advertised, SEED, System.currentTimeMillis());
            List<Scenario> scenarios = Scenarios.ALL.stream()
                    .filter(scenario -> scenario.isPlayableWith(advertised))
                    .toList();

            var kafkaPlaying = CompletableFuture.supplyAsync(() -> toKafka.play(scenarios, plan));
            tarrySaid = toTarry.play(scenarios, plan);
            kafkaSaid = kafkaPlaying.join();
        }
        kafkaSaid.writeTo(Build.DIRECTORY.resolve("kafka.transcript"));
        tarrySaid.writeTo(Build.DIRECTORY.resolve("tarry.transcript"));
    }

    @Test
    void tarryAnswersAsKafkaDoesApartFromTheKnownDifferences() {
        String report = Comparison.report(kafkaSaid, tarrySaid, CONTROL ? List.of() : KnownDifference.ALL);

        assertThat(report)
                .withFailMessage("With -Dtarry.seed=%d:%n%s", SEED, report)
                .isEmpty();
    }

    @Test
    void everyAdvertisedVersionOfEveryApiIsCompared() {
        var missed = new ArrayList<>(advertised.names());
        missed.removeAll(tarrySaid.versionsUsed());

        assertThat(missed).as("advertised, but in no scenario").isEmpty();
    }

    @Test
    @DisabledIfSystemProperty(named = "tarry.control", matches = "true")
    void everyKnownDifferenceStillOccurs() {
        List<Difference> found = Comparison.differences(kafkaSaid, tarrySaid);
        assertThat(KnownDifference.ALL).allMatch(known -> found.stream().anyMatch(known::covers));
    }

    @Test
    void everyKnownDifferenceIsDocumented() throws IOException {
        assertThat(Files.readString(COMPATIBILITY_PAGE))
                .contains(KnownDifference.ALL.stream()
                        .map(KnownDifference::reason)
                        .toList());
    }

    @Test
    @DisabledIfSystemProperty(named = "tarry.control", matches = "true")
    void theDocumentedApisAndVersionsAreThoseAdvertised() throws IOException {
        var documented = new HashMap<String, String>();
        API_ROW.matcher(Files.readString(COMPATIBILITY_PAGE))
                .results()
                .forEach(row -> documented.put(row.group(1), row.group(2)));
        var served = new HashMap<String, String>();
        advertised
                .byApi()
                .forEach((api, versions) -> served.put(
                        api.name,
                        versions.size() == 1
                                ? "" + versions.get(0)
                                : versions.get(0) + "-" + versions.get(versions.size() - 1)));
        assertThat(documented).containsExactlyInAnyOrderEntriesOf(served);
    }

    @Test
    @DisabledIfSystemProperty(named = "tarry.control", matches = "true")
    void everyApiThatIsNotServedIsDocumentedByName() throws IOException {
        String section = Files.readString(COMPATIBILITY_PAGE)
                .split("### APIs that are not served", 2)[1]
                .split("\n## ", 2)[0];

        assertThat(Pattern.compile("`([A-Z][a-z]\\w+)`")
                        .matcher(section)
                        .results()
                        .map(name -> name.group(1)))
                .containsExactlyInAnyOrderElementsOf(Stream.of(ApiKeys.values())
                        .filter(api -> !advertised.has(api))
                        .map(api -> api.name)
                        .toList());
    }

    private static Player playerFor(RunningBroker broker) {
        if (broker instanceof ApacheKafka kafka) {
            kafka.awaitReady();
            return new Player(kafka, kafka::awaitMetadata);
        }
        // Tarry answers only once a change has taken effect.
        return new Player(broker, wire -> {});
    }

    private static List<ApiKeys> apisWithScenarios() {
        return Scenarios.ALL.stream()
                .flatMap(scenario -> scenario.subjects().stream())
                .toList();
    }
}
