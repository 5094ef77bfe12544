package io.tarry.protocol.api.access;

import io.tarry.broker.access.Users;
import io.tarry.protocol.api.support.Responses;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.DuplicateResourceException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.UnacceptableCredentialException;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData;
import org.apache.kafka.common.message.AlterUserScramCredentialsResponseData.AlterUserScramCredentialsResult;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData.UserName;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.CredentialInfo;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData.DescribeUserScramCredentialsResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ApiError;
import org.apache.kafka.common.security.scram.ScramCredential;
import org.apache.kafka.common.security.scram.internals.ScramMechanism;

/** Describes and changes SCRAM credentials. No response contains a salt or a hash. */
final class UserHandlers {
    private static final int MAX_IN_REQUEST = 10_000;
    private static final int MAX_EVENT_LOOP_CHANGES = 16;

    private UserHandlers() {}

    record Describe(Users users) implements ApiHandler<DescribeUserScramCredentialsRequestData> {
        @Override
        public ApiKeys key() {
            return ApiKeys.DESCRIBE_USER_SCRAM_CREDENTIALS;
        }

        @Override
        public CompletableFuture<DescribeUserScramCredentialsResponseData> handle(
                Request<DescribeUserScramCredentialsRequestData> request) {
            if (!request.onWorker()) {
                return request.retryOnWorker();
            }
            List<UserName> asked = request.body().users();
            List<String> names = asked == null || asked.isEmpty()
                    ? List.copyOf(users.names())
                    : asked.stream().map(UserName::name).toList();
            Set<String> duplicates = Responses.duplicates(names, name -> name);
            return CompletableFuture.completedFuture(new DescribeUserScramCredentialsResponseData()
                    .setResults(names.stream()
                            .distinct()
                            .map(name -> describe(name, duplicates.contains(name)))
                            .toList()));
        }

        private DescribeUserScramCredentialsResult describe(String name, boolean askedTwice) {
            var result = new DescribeUserScramCredentialsResult().setUser(name);
            Map<ScramMechanism, ScramCredential> credentials =
                    users.credentials().credentialsOf(name);
            if (askedTwice) {
                return result.setErrorCode(Errors.DUPLICATE_RESOURCE.code())
                        .setErrorMessage("The request names this user more than once.");
            }
            if (credentials.isEmpty()) {
                return result.setErrorCode(Errors.RESOURCE_NOT_FOUND.code()).setErrorMessage("There is no such user.");
            }
            credentials.forEach((mechanism, credential) -> result.credentialInfos()
                    .add(new CredentialInfo().setMechanism(mechanism.type()).setIterations(credential.iterations())));
            return result;
        }
    }

    record Alter(Users users) implements ApiHandler<AlterUserScramCredentialsRequestData> {
        private record Change(String user, Supplier<CompletableFuture<?>> start) {}

        @Override
        public ApiKeys key() {
            return ApiKeys.ALTER_USER_SCRAM_CREDENTIALS;
        }

        @Override
        public CompletableFuture<AlterUserScramCredentialsResponseData> handle(
                Request<AlterUserScramCredentialsRequestData> request) {
            var changes = new ArrayList<Change>();
            request.body()
                    .deletions()
                    .forEach(each -> changes.add(new Change(
                            each.name(), () -> users.delete(each.name(), Users.mechanismOf(each.mechanism())))));
            request.body()
                    .upsertions()
                    .forEach(each -> changes.add(new Change(
                            each.name(),
                            () -> users.set(
                                    each.name(),
                                    Users.mechanismOf(each.mechanism()),
                                    each.salt(),
                                    each.saltedPassword(),
                                    each.iterations()))));
            if (changes.size() > MAX_IN_REQUEST) {
                throw new InvalidRequestException("Change at most " + MAX_IN_REQUEST + " users in one request.");
            }
            if (changes.size() > MAX_EVENT_LOOP_CHANGES && !request.onWorker()) {
                return request.retryOnWorker();
            }
            Set<String> duplicates = Responses.duplicates(changes, Change::user);
            return Responses.forEach(
                            Responses.distinct(changes, Change::user),
                            change -> Responses.attempt(() -> start(change, duplicates))
                                    .handle((done, failure) -> {
                                        ApiError error = Responses.errorOf(failure);
                                        return new AlterUserScramCredentialsResult()
                                                .setUser(change.user())
                                                .setErrorCode(error.error().code())
                                                .setErrorMessage(error.message());
                                    }))
                    .thenApply(new AlterUserScramCredentialsResponseData()::setResults);
        }

        private static CompletableFuture<?> start(Change change, Set<String> duplicates) {
            if (change.user().isEmpty()) {
                throw new UnacceptableCredentialException("Give the user's name.");
            }
            if (duplicates.contains(change.user())) {
                throw new DuplicateResourceException("Change one credential of a user in each request.");
            }
            return change.start().get();
        }
    }
}
