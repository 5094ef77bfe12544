package io.tarry.protocol.api.admin;

import static java.util.Objects.requireNonNullElse;

import io.tarry.broker.config.ConfigurableResources;
import io.tarry.broker.config.Setting;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import io.tarry.store.memory.HeapLimits;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsSynonym;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.ObjectSerializationCache;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigType;

/** Describes settings, with the source of each value. */
record DescribeConfigsHandler(ConfigResourceTypes resources, HeapLimits heap)
        implements ApiHandler<DescribeConfigsRequestData> {
    private static final int MAX_EVENT_LOOP_RESOURCES = 16;
    private static final int SETTING_HEAP_BYTES = 160;

    @Override
    public ApiKeys key() {
        return ApiKeys.DESCRIBE_CONFIGS;
    }

    @Override
    public CompletableFuture<DescribeConfigsResponseData> handle(Request<DescribeConfigsRequestData> request) {
        DescribeConfigsRequestData body = request.body();
        ConfigResourceTypes.checkCount(body.resources());
        if (body.resources().size() > MAX_EVENT_LOOP_RESOURCES && !request.onWorker()) {
            return request.retryOnWorker();
        }
        var response = new DescribeConfigsResponseData();
        long heapBytes = 0;
        for (DescribeConfigsResource resource : body.resources()) {
            DescribeConfigsResult result = describe(resource, body, /* hasRoom= */ heapBytes < heap.connectionBytes());
            heapBytes += (long) result.configs().size() * SETTING_HEAP_BYTES
                    + result.size(new ObjectSerializationCache(), request.version());
            response.results().add(result);
        }
        return CompletableFuture.completedFuture(response);
    }

    private DescribeConfigsResult describe(
            DescribeConfigsResource resource, DescribeConfigsRequestData body, boolean hasRoom) {
        var result = new DescribeConfigsResult()
                .setResourceType(resource.resourceType())
                .setResourceName(resource.resourceName());
        try {
            if (!hasRoom) {
                throw new PolicyViolationException(
                        "The answer is too large for the broker's heap. Describe fewer resources at once.");
            }
            ConfigurableResources kind = resources.kind(resource.resourceType());
            Set<String> wanted = new HashSet<>(requireNonNullElse(resource.configurationKeys(), List.of()));
            List<Setting> settings = kind.describe(resource.resourceName());
            Set<String> changeable = kind.definition().configKeys().keySet();
            return result.setConfigs(settings.stream()
                    .filter(setting -> wanted.isEmpty() || wanted.contains(setting.name()))
                    .map(setting -> describe(setting, body).setReadOnly(!changeable.contains(setting.name())))
                    .toList());
        } catch (ApiException e) {
            return result.setErrorCode(Errors.forException(e).code()).setErrorMessage(e.getMessage());
        }
    }

    private static DescribeConfigsResourceResult describe(Setting setting, DescribeConfigsRequestData body) {
        var described = new DescribeConfigsResourceResult()
                .setName(setting.name())
                .setValue(setting.value())
                .setIsSensitive(setting.isSecret())
                .setConfigSource(setting.source().code())
                .setConfigType(ConfigType.valueOf(setting.key().type.name()).id())
                .setDocumentation(body.includeDocumentation() ? setting.key().documentation : null);
        if (body.includeSynonyms()) {
            described.setSynonyms(setting.layers().stream()
                    .filter(layer -> layer.value() != null)
                    .map(layer -> new DescribeConfigsSynonym()
                            .setName(layer.name())
                            .setValue(setting.isSecret() ? null : layer.value())
                            .setSource(layer.source().code()))
                    .toList());
        }
        return described;
    }
}
