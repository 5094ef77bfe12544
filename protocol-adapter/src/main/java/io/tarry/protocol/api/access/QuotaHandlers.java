package io.tarry.protocol.api.access;

import io.tarry.broker.access.QuotaEntity;
import io.tarry.broker.access.Quotas;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.message.AlterClientQuotasRequestData;
import org.apache.kafka.common.message.AlterClientQuotasResponseData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData.ComponentData;
import org.apache.kafka.common.message.DescribeClientQuotasResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.ApiError;
import org.apache.kafka.common.requests.DescribeClientQuotasRequest;

/** Describes and changes quotas. */
final class QuotaHandlers {
    private static final int MAX_IN_REQUEST = 10_000;

    private QuotaHandlers() {}

    record Describe(Quotas quotas) implements ApiHandler<DescribeClientQuotasRequestData> {
        @Override
        public ApiKeys key() {
            return ApiKeys.DESCRIBE_CLIENT_QUOTAS;
        }

        @Override
        public CompletableFuture<DescribeClientQuotasResponseData> handle(
                Request<DescribeClientQuotasRequestData> request) {
            List<ComponentData> filter = request.body().components();
            filter.forEach(Describe::check);
            if (!Responses.duplicates(filter, ComponentData::entityType).isEmpty()) {
                throw new InvalidRequestException("Give each entity type once.");
            }
            if (!request.onWorker()) {
                return request.retryOnWorker();
            }
            var response = new DescribeClientQuotasResponseData();
            quotas.all().forEach((entity, rates) -> {
                if (filter.stream().allMatch(part -> matches(part, entity))
                        && (!request.body().strict()
                                || filter.size() == entity.parts().size())) {
                    response.entries().add(describe(entity, rates));
                }
            });
            return CompletableFuture.completedFuture(response);
        }

        private static void check(ComponentData part) {
            QuotaEntity.checkType(part.entityType());
            if (part.matchType() < DescribeClientQuotasRequest.MATCH_TYPE_EXACT
                    || part.matchType() > DescribeClientQuotasRequest.MATCH_TYPE_SPECIFIED
                    || (part.matchType() == DescribeClientQuotasRequest.MATCH_TYPE_EXACT) == (part.match() == null)) {
                throw new InvalidRequestException("Match a name exactly, or give none and match the default or any.");
            }
        }

        private static boolean matches(ComponentData part, QuotaEntity entity) {
            return entity.parts().containsKey(part.entityType())
                    && (part.matchType() == DescribeClientQuotasRequest.MATCH_TYPE_SPECIFIED
                            || Optional.ofNullable(part.match())
                                    .equals(entity.parts().get(part.entityType())));
        }

        private static DescribeClientQuotasResponseData.EntryData describe(
                QuotaEntity entity, Map<String, Long> rates) {
            var entry = new DescribeClientQuotasResponseData.EntryData();
            entity.parts()
                    .forEach((type, name) -> entry.entity()
                            .add(new DescribeClientQuotasResponseData.EntityData()
                                    .setEntityType(type)
                                    .setEntityName(name.orElse(null))));
            rates.forEach((key, rate) -> entry.values()
                    .add(new DescribeClientQuotasResponseData.ValueData()
                            .setKey(key)
                            .setValue(rate.doubleValue())));
            return entry;
        }
    }

    record Alter(Quotas quotas) implements ApiHandler<AlterClientQuotasRequestData> {
        @Override
        public ApiKeys key() {
            return ApiKeys.ALTER_CLIENT_QUOTAS;
        }

        @Override
        public CompletableFuture<AlterClientQuotasResponseData> handle(Request<AlterClientQuotasRequestData> request) {
            if (request.body().entries().size() > MAX_IN_REQUEST) {
                throw new InvalidRequestException("Change at most " + MAX_IN_REQUEST + " quotas in one request.");
            }
            return Responses.forEach(
                            request.body().entries(),
                            entry -> Responses.attempt(
                                            () -> alter(entry, request.body().validateOnly()))
                                    .handle((done, failure) -> outcome(entry, Responses.errorOf(failure))))
                    .thenApply(new AlterClientQuotasResponseData()::setEntries);
        }

        private CompletableFuture<?> alter(AlterClientQuotasRequestData.EntryData entry, boolean validateOnly) {
            var parts = new HashMap<String, Optional<String>>();
            entry.entity().forEach(part -> {
                QuotaEntity.checkType(part.entityType());
                parts.put(part.entityType(), Optional.ofNullable(part.entityName()));
            });
            var rates = new HashMap<String, OptionalDouble>();
            entry.ops()
                    .forEach(change -> rates.put(
                            change.key(),
                            change.remove() ? OptionalDouble.empty() : OptionalDouble.of(change.value())));
            if (parts.size() < entry.entity().size()
                    || rates.size() < entry.ops().size()) {
                throw new InvalidRequestException("Give each entity type and each quota once.");
            }
            return quotas.alter(new QuotaEntity(parts), rates, validateOnly);
        }

        private static AlterClientQuotasResponseData.EntryData outcome(
                AlterClientQuotasRequestData.EntryData entry, ApiError error) {
            return new AlterClientQuotasResponseData.EntryData()
                    .setErrorCode(error.error().code())
                    .setErrorMessage(error.message())
                    .setEntity(entry.entity().stream()
                            .map(part -> new AlterClientQuotasResponseData.EntityData()
                                    .setEntityType(part.entityType())
                                    .setEntityName(part.entityName()))
                            .toList());
        }
    }
}
