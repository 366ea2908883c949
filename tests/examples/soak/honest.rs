//! An honest buyer, each of whose calls must succeed soon.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use adcp_a2a_tests::agent::{A2a, PATIENCE, data, message};
use adcp_a2a_tests::hostile::order;
use serde_json::{Value, json};
use tokio::time::sleep;
use uuid::Uuid;

use crate::kind::{Verdict, expect, kinds};

pub(crate) const TOKEN: &str = "bob";

kinds!(Buyer {
    list_products: 2 every 100,
    buy_and_replay: 1 every 300,
    submit_and_poll: 2 every 500,
    sync_creatives: 1 every 1000,
    list_tasks: 1 every 1000,
    large_valid_call: 1 every 3000,
});

pub(crate) struct Buyer {
    caller: A2a,
    /// How long each call took, and its skill.
    pub(crate) times: RefCell<Vec<(Duration, &'static str)>>,
}

impl Buyer {
    pub(crate) fn new(url: &str) -> Self {
        let (caller, times) = (A2a::new(url, Some(TOKEN)), RefCell::default());
        Self { caller, times }
    }

    async fn list_products(&self) -> Verdict {
        self.list_with(json!({"call": Uuid::new_v4().to_string()}))
            .await
    }

    async fn large_valid_call(&self) -> Verdict {
        self.list_with(json!({"padding": "x".repeat(1024 * 1024)}))
            .await
    }

    async fn list_with(&self, context: Value) -> Verdict {
        let request = json!({"buying_mode": "wholesale", "context": context});
        let answer = self.call("get_products", request).await?;
        expect(
            answer["products"][0].is_object() && answer["context"] == context,
            &answer,
        )
    }

    async fn buy_and_replay(&self) -> Verdict {
        let request = order("harbor_display_standard");
        let first = self.call("create_media_buy", request.clone()).await?;
        expect(first["media_buy_id"].is_string(), &first)?;
        let again = self.call("create_media_buy", request).await?;
        expect(
            again["replayed"] == true && again["media_buy_id"] == first["media_buy_id"],
            &again,
        )
    }

    async fn submit_and_poll(&self) -> Verdict {
        let mut answer = self
            .call("create_media_buy", order("harbor_ctv_primetime"))
            .await?;
        let poll = json!({"task_id": answer["task_id"], "include_result": true});
        for _ in 0..PATIENCE.as_secs() {
            if answer["status"] != "submitted" && answer["status"] != "working" {
                break;
            }
            sleep(Duration::from_secs(1)).await;
            answer = self.call("get_task_status", poll.clone()).await?;
        }
        expect(answer["result"]["media_buy_id"].is_string(), &answer)
    }

    async fn sync_creatives(&self) -> Verdict {
        let url = format!("https://acme.example/{}.png", "a".repeat(2000));
        let image = json!({"asset_type": "image", "url": url, "width": 300, "height": 250});
        let creative = |id: u8| json!({"creative_id": id.to_string(), "name": "Banner", "format_kind": "image", "assets": {"image": image}});
        let order = order("");
        let creatives: Vec<_> = (0..30).map(creative).collect();
        let request = json!({"idempotency_key": order["idempotency_key"], "account": order["account"], "creatives": creatives});
        let answer = self.call("sync_creatives", request).await?;
        expect(answer["creatives"][29]["creative_id"] == "29", &answer)
    }

    async fn list_tasks(&self) -> Verdict {
        let answer = self
            .call("list_tasks", json!({"include_history": true}))
            .await?;
        expect(answer["tasks"].is_array(), &answer)
    }

    async fn call(&self, skill: &'static str, input: Value) -> Result<Value, String> {
        let request = self
            .caller
            .rpc_request("SendMessage", message(skill, input));
        let start = Instant::now();
        let body = async { request.send().await?.bytes().await }.await;
        self.times.borrow_mut().push((start.elapsed(), skill));
        let body = body.map_err(|error| format!("{error:?}"))?;
        let answer: Value = serde_json::from_slice(&body).map_err(|error| error.to_string())?;
        Ok(answer
            .get("error")
            .unwrap_or(data(&answer["result"]["task"]))
            .clone())
    }
}
