package io.tarry.it.differential;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;

/**
 * A short sequence of requests. It is played in as many rounds as it takes to use every version of its subjects.
 *
 * @param subjects the APIs whose responses it compares
 * @param helpers other APIs without which it cannot be played
 */
public record Scenario(String name, Consumer<Script> story, List<ApiKeys> subjects, List<ApiKeys> helpers) {
    public static Scenario of(String name, Consumer<Script> story, ApiKeys... subjects) {
        return new Scenario(name, story, List.of(subjects), List.of());
    }

    public Scenario needing(ApiKeys... apis) {
        return new Scenario(name, story, subjects, List.of(apis));
    }

    boolean isPlayableWith(Versions versions) {
        return Stream.concat(subjects.stream(), helpers.stream()).allMatch(versions::has);
    }

    int roundCount(Versions versions) {
        return subjects.stream().mapToInt(api -> versions.of(api).size()).max().orElseThrow();
    }
}
