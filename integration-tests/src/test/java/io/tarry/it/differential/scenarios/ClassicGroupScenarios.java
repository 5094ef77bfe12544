package io.tarry.it.differential.scenarios;

import static io.tarry.it.differential.scenarios.ScenarioSetup.group;
import static org.apache.kafka.common.protocol.ApiKeys.DELETE_GROUPS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_GROUPS;
import static org.apache.kafka.common.protocol.ApiKeys.FIND_COORDINATOR;
import static org.apache.kafka.common.protocol.ApiKeys.HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.JOIN_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.LEAVE_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_GROUPS;
import static org.apache.kafka.common.protocol.ApiKeys.SYNC_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.differential.Scenario;
import io.tarry.it.differential.Script;
import java.util.List;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;

final class ClassicGroupScenarios {
    static final List<Scenario> ALL = List.of(
            Scenario.of("coordinator", ClassicGroupScenarios::finding, FIND_COORDINATOR)
                    .needing(HEARTBEAT),
            Scenario.of(
                    "rebalance", ClassicGroupScenarios::rebalancing, JOIN_GROUP, SYNC_GROUP, HEARTBEAT, LEAVE_GROUP),
            Scenario.of("refusals", ClassicGroupScenarios::refusals, JOIN_GROUP, SYNC_GROUP, HEARTBEAT, LEAVE_GROUP),
            Scenario.of("static", ClassicGroupScenarios::staticMembers, JOIN_GROUP)
                    .needing(SYNC_GROUP, HEARTBEAT, LEAVE_GROUP),
            Scenario.of("groups", ClassicGroupScenarios::administering, DESCRIBE_GROUPS, LIST_GROUPS, DELETE_GROUPS)
                    .needing(JOIN_GROUP, SYNC_GROUP, LEAVE_GROUP));

    private ClassicGroupScenarios() {}

    private static void finding(Script script) {
        String group = group(script, "g");
        if (script.version(FIND_COORDINATOR) < 4) {
            script.ask("a group", new FindCoordinatorRequestData().setKey(group));
            script.ask("an empty name", new FindCoordinatorRequestData().setKey(""));
        } else {
            script.ask(
                    "several groups", new FindCoordinatorRequestData().setCoordinatorKeys(List.of(group, "other", "")));
            script.ask("no groups", new FindCoordinatorRequestData());
        }
    }

    private static void rebalancing(Script script) {
        String group = group(script, "g");
        var first = new ClassicMember(script, group);
        var second = new ClassicMember(script, group);
        first.enterAlone("the first");
        script.ask("a stable group", first.heartbeat());

        second.obtainId("the second");
        var secondJoin = script.askAside("the second joins", second.join(), JoinGroupResponseData.class);
        script.askUntil(
                "the first hears of it",
                first.heartbeat(),
                HeartbeatResponseData.class,
                answer -> answer.errorCode() != 0);
        script.ask("a sync during the rebalance", first.sync(first));
        first.accept(script.ask("the first joins again", first.join(), JoinGroupResponseData.class));
        second.accept(secondJoin.get());

        var secondSync = script.askAside("the follower syncs", second.sync(), SyncGroupResponseData.class);
        script.ask("the leader syncs", first.sync(first, second));
        assertThat(secondSync.get().assignment()).isNotEmpty();
        script.ask("the follower joins with nothing new", second.join());

        script.ask("the leader leaves", first.leave());
        script.ask("the follower hears of it", second.heartbeat());
        script.ask("the follower takes over", second.join());
        script.ask("the last leaves", second.leave());
    }

    private static void refusals(Script script) {
        String group = group(script, "g");
        var member = new ClassicMember(script, group);
        var stranger = new ClassicMember(script, group);
        script.ask("an unknown group", member.heartbeat().setMemberId("nobody"));
        script.ask("an unknown group", member.sync().setMemberId("nobody"));
        script.ask("an unknown group", member.leave());
        script.ask("no group name", member.join().setGroupId(""));
        script.ask("no group name", member.heartbeat().setGroupId(""));
        script.ask("too short a session", member.join().setSessionTimeoutMs(1));
        member.enterAlone("a member");
        script.ask("an unknown member", stranger.join().setMemberId("nobody"));
        script.ask("an unknown member", member.heartbeat().setMemberId("nobody"));
        script.ask("an unknown member", stranger.leave());
        script.ask("another type of protocol", stranger.join().setProtocolType("other"));
        script.ask("no protocol in common", stranger.joinWith("other"));
        script.ask("no protocols", stranger.joinWith());
        script.ask("a wrong generation", member.heartbeat().setGenerationId(9));
        script.ask("a wrong generation", member.sync().setGenerationId(9));
        script.ask("a wrong protocol", member.sync().setProtocolName("other"));
        script.ask("the member leaves", member.leave());
    }

    private static void staticMembers(Script script) {
        if (script.version(JOIN_GROUP) < 5) {
            return;
        }
        String group = group(script, "g");
        var old = new ClassicMember(script, group, "instance");
        var restarted = new ClassicMember(script, group, "instance");
        old.enterAlone("a static member");
        restarted.enterAlone("its next run");
        script.ask("its old self", old.heartbeat());
        script.ask("its old self", old.join());
        script.ask("its old self", old.leave());
        script.ask("its next run leaves", restarted.leave());
    }

    private static void administering(Script script) {
        String group = group(script, "g");
        List<String> groups = List.of(group, script.name("unknown"), "");
        var member = new ClassicMember(script, group);
        member.enterAlone("a member");
        var describe = new DescribeGroupsRequestData().setGroups(groups);
        var delete = new DeleteGroupsRequestData().setGroupsNames(groups);
        script.ask("stable, unknown and nameless", describe);
        script.ask("all", new ListGroupsRequestData());
        if (script.version(LIST_GROUPS) >= 4) {
            script.ask("by state", new ListGroupsRequestData().setStatesFilter(List.of("stable", "no such state")));
        }
        if (script.version(LIST_GROUPS) >= 5) {
            script.ask("by type", new ListGroupsRequestData().setTypesFilter(List.of("Consumer")));
        }
        script.ask("while it has a member", delete);
        script.ask("the member leaves", member.leave());
        script.ask("empty", describe.setIncludeAuthorizedOperations(script.version(DESCRIBE_GROUPS) >= 3));
        script.ask("once it is empty", delete);
        script.ask("deleted", describe);
    }
}
