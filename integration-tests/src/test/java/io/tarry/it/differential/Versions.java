package io.tarry.it.differential;

import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Wire;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** The versions of each API that a broker advertises, oldest first. */
record Versions(Map<ApiKeys, List<Integer>> byApi) {
    static Versions advertisedBy(RunningBroker broker) {
        var byApi = new EnumMap<ApiKeys, List<Integer>>(ApiKeys.class);
        try (var wire = new Wire(broker)) {
            for (var api : wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                    .apiKeys()) {
                byApi.put(
                        ApiKeys.forId(api.apiKey()),
                        IntStream.rangeClosed(api.minVersion(), api.maxVersion())
                                .boxed()
                                .toList());
            }
        }
        return new Versions(byApi);
    }

    Versions only(Collection<ApiKeys> apis) {
        var kept = new EnumMap<>(byApi);
        kept.keySet().retainAll(apis);
        return new Versions(kept);
    }

    boolean has(ApiKeys api) {
        return byApi.containsKey(api);
    }

    List<Integer> of(ApiKeys api) {
        return byApi.get(api);
    }

    /** Each as {@code Fetch v12}. */
    List<String> names() {
        var names = new ArrayList<String>();
        byApi.forEach((api, versions) -> versions.forEach(version -> names.add(name(api, version))));
        return names;
    }

    static String name(ApiKeys api, int version) {
        return api.name + " v" + version;
    }
}
