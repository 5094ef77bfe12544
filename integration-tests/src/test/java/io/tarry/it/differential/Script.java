package io.tarry.it.differential;

import static io.tarry.it.harness.TestTimeout.await;

import com.fasterxml.jackson.databind.node.TextNode;
import io.tarry.it.differential.Player.Plan;
import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A scenario's connection to a broker, for one round. It picks each request's version, and records the responses to
 * labelled requests for comparison. A scenario may take ids from responses, but must not branch on them.
 */
public final class Script implements AutoCloseable {
    /** The suffix of the names of a round's topics and groups. A report removes it in order to merge the rounds. */
    static final Pattern ROUND_SUFFIX = Pattern.compile("--\\d+");

    static final String GUEST = "guest";
    static final String GUEST_PASSWORD = "guest-secret";

    private final Player player;
    private final Plan plan;
    private final Scenario scenario;
    private final int round;
    private final Transcript transcript;
    private final Random random;
    private final Normaliser normaliser;
    private final List<Wire> connections = new ArrayList<>();
    private Wire wire;
    private Wire guest;
    private String lastLabel = "its start";

    Script(Player player, Plan plan, Scenario scenario, int round, Transcript transcript) {
        this.player = player;
        this.plan = plan;
        this.scenario = scenario;
        this.round = round;
        this.transcript = transcript;
        this.random = new Random(Objects.hash(plan.seed(), scenario.name(), round));
        this.normaliser = new Normaliser(player.broker().port(), player.loginPort());
    }

    /** The version that this round uses: each in turn for a subject, and the latest for any other API. */
    public int version(ApiKeys api) {
        List<Integer> versions = plan.versions().of(api);
        int last = versions.size() - 1;
        return versions.get(scenario.subjects().contains(api) ? Math.min(round, last) : last);
    }

    public Random random() {
        return random;
    }

    public <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** A recent instant, the same for both brokers. */
    public long nowMs() {
        return plan.nowMs();
    }

    /** A name for a topic or group that no other round uses. */
    public String name(String role) {
        return "%s.%s--%d".formatted(scenario.name(), role, round);
    }

    /** Sends a request and compares its answer, or the lack of one. */
    public void ask(String label, ApiMessage request) {
        try {
            ask(label, request, ApiMessage.class);
        } catch (Wire.HungUpException e) {
            transcript.add(step(label, request), new TextNode("(connection closed)"));
            wire = null;
        }
    }

    /** Sends a request, compares its answer and returns it. */
    public <T extends ApiMessage> T ask(String label, ApiMessage request, Class<T> answerType) {
        lastLabel = label;
        return note(label, request, call(request, answerType));
    }

    /** Sends a request as a user who has only the rights that the scenario gives, and compares its answer. */
    public void askAsGuest(String label, ApiMessage request) {
        if (guest == null) {
            guest = new Wire(RunningBroker.at(player.loginPort()));
            connections.add(guest);
            guest.logIn(GUEST, GUEST_PASSWORD);
        }
        lastLabel = label + ", " + ApiKeys.forId(request.apiKey()).name;
        note(label, request, guest.call(request, versionOf(request), ApiMessage.class));
    }

    /** Like {@code ask}, in a given version. It is for an API whose version has to match that of a subject. */
    public <T extends ApiMessage> T askIn(int version, String label, ApiMessage request, Class<T> answerType) {
        lastLabel = label;
        T answer = wire().call(request, version, answerType);
        var step = new Step(scenario.name(), round, label, ApiKeys.forId(request.apiKey()), version);
        transcript.add(step, normaliser.normalise(answer, version));
        return answer;
    }

    /** Repeats a request while a broker may still be catching up, and compares only the last answer. */
    public <T extends ApiMessage> T askUntil(
            String label, ApiMessage request, Class<T> answerType, Predicate<T> settled) {
        lastLabel = label;
        return note(label, request, callUntil(request, answerType, settled));
    }

    /** Sends a request that will be kept waiting, on a connection of its own. The result collects its answer. */
    public <T extends ApiMessage> Supplier<T> askAside(String label, ApiMessage request, Class<T> answerType) {
        Wire aside = connect();
        aside.send(request, versionOf(request));
        return () -> note(label, request, aside.receive(answerType));
    }

    /** Sends a request whose response is not compared, to set a scenario up. */
    public <T extends ApiMessage> T call(ApiMessage request, Class<T> answerType) {
        T answer = wire().call(request, versionOf(request), answerType);
        if (ApiKeys.forId(request.apiKey()).forwardable) {
            awaitMetadata();
        }
        return answer;
    }

    public <T extends ApiMessage> T callUntil(ApiMessage request, Class<T> answerType, Predicate<T> settled) {
        return await("a settled answer").until(() -> call(request, answerType), settled);
    }

    /**
     * Waits for metadata to settle. That is needed only after a side effect of a request, such as creating a topic on
     * first use.
     */
    public void awaitMetadata() {
        player.awaitMetadata().accept(wire());
    }

    /** Makes the comparison use the topic's name in place of its id, which differs between the brokers. */
    public TestTopic introduce(TestTopic topic) {
        normaliser.introduce(topic);
        return topic;
    }

    /** Returns the round's main connection, for setting a scenario up. */
    public Wire wire() {
        if (wire == null) {
            wire = connect();
        }
        return wire;
    }

    String lastLabel() {
        return lastLabel;
    }

    @Override
    public void close() {
        connections.forEach(Wire::close);
    }

    private <T extends ApiMessage> T note(String label, ApiMessage request, T answer) {
        transcript.add(step(label, request), normaliser.normalise(answer, versionOf(request)));
        return answer;
    }

    private Step step(String label, ApiMessage request) {
        return new Step(scenario.name(), round, label, ApiKeys.forId(request.apiKey()), versionOf(request));
    }

    private int versionOf(ApiMessage request) {
        return version(ApiKeys.forId(request.apiKey()));
    }

    private Wire connect() {
        var connection = new Wire(player.broker());
        connections.add(connection);
        return connection;
    }
}
