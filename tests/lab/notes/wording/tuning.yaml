# Wording for journeys.py. A bar divides ways to say one thing. A quest is four lines:
# the goal in English, its outcome in English, the goal in Chinese, its outcome in Chinese.
quests:
- - Pick up Oak's parcel at the Viridian Mart|Get the parcel from the shop clerk and take it to Prof. Oak|Oak is waiting for a package, go fetch it
  - Delivered the parcel to Oak, got the Pokedex|Oak's parcel handed over (DONE)|Oak has his parcel now
  - 去常磐市商店取大木博士的包裹|把包裹送回研究所|找店员拿包裹交给博士
  - 包裹已交给大木博士，拿到图鉴|已完成：送包裹|博士收下了包裹
- - Beat Brock at the Pewter Gym|Challenge the Pewter gym leader|Need the Boulder Badge from Brock
  - Brock defeated, Boulder Badge obtained|Won against Brock in Pewter Gym|Pewter Gym cleared (Brock)
  - 挑战深灰道馆的小刚|打败小刚拿灰色徽章|去深灰市打道馆
  - 已击败小刚，获得灰色徽章|深灰道馆通关（小刚）|小刚打赢了
- - Get the Town Map from Daisy|Visit the rival's sister for a map|Ask Daisy in Pallet about the map
  - Daisy gave me the Town Map|Have Town Map (from Daisy)|Town Map received
  - 找劲敌的姐姐要城镇地图|回真新镇拿地图|去奈奈美家领取地图
  - 已从奈奈美处得到城镇地图|城镇地图到手|姐姐给了我地图
- - Choose a fossil deep in Mt. Moon|Find the fossils on B2F|Fight the nerd guarding the fossils
  - Took the Helix Fossil in Mt. Moon|Helix Fossil is in the bag|Picked a fossil (Helix) after the nerd
  - 在月见山深处选一块化石|去地下二层找化石|打倒守着化石的理科男
  - 月见山的贝壳化石已拿|选了贝壳化石|化石已经在背包里
- - Help Bill at the Sea Cottage|Go north to Bill's house for the S.S. Ticket|Find Bill past Route 25
  - Helped Bill, he gave the S.S. Ticket|Bill is human again, ticket in bag|S.S. Ticket from Bill ✓
  - 去海角小屋帮助正辉|找正辉要船票|沿25号道路找到正辉的家
  - 帮正辉恢复原样，得到船票|正辉的船票已入手|正辉那边搞定了
- - Defeat Misty in Cerulean Gym|Earn the Cascade Badge|Try Misty with a grass type
  - Beat Misty, have the Cascade Badge|Cascade Badge won from Misty|Misty - done, 2 badges
  - 打败华蓝道馆的小霞|取得蓝色徽章|用草系挑战小霞
  - 战胜小霞，蓝色徽章已得|小霞已打过，两枚徽章|华蓝道馆完成，有蓝色徽章
- - Find the captain on the S.S. Anne|Board the ship and get HM01 Cut from the captain|Need Cut, the captain should have it
  - Captain gave HM01 Cut, ship has left|Got Cut from the seasick captain|HM01 Cut obtained on the S.S. Anne
  - 上圣安奴号找船长|向船长要居合斩|需要秘传01居合斩
  - 船长给了居合斩，船已开走|已获得秘传01居合斩（船长）|见过船长，学会居合斩
- - Get a Bike Voucher at the Fan Club|Listen to the Fan Club chairman|Obtain a bicycle somehow
  - Traded the Fan Club voucher for a bicycle|Bicycle acquired with the chairman's voucher|Already own the bike (Fan Club voucher)
  - 去发烧友俱乐部拿兑换券|想办法弄到自行车|听会长讲完话换自行车
  - 用兑换券换到了自行车|自行车已有（会长的兑换券）|自行车兑换完毕
- - Solve the trash can switches in Vermilion Gym|Search the bins for two switches|Open Surge's electric gate
  - Both trash can switches found, gate is open|Surge's gate unlocked by the bin switches|Switch puzzle solved, electric gate down
  - 解开枯叶道馆的垃圾桶机关|翻垃圾桶找两个开关|打开马志士的电门
  - 垃圾桶开关都找到了，电门已开|机关已解开，电门打开|两个开关按完，马志士的门开着
- - Find the Lift Key in the Rocket Hideout|The elevator needs a key, search B4F|Make the grunt drop the Lift Key
  - Lift Key picked up on B4F|Elevator works now that I hold the Lift Key|Grunt dropped the Lift Key, collected it
  - 在火箭队基地找电梯钥匙|电梯要钥匙，搜地下四层|让手下交出电梯钥匙
  - 电梯钥匙已捡到|有钥匙，电梯能用了|从手下那里拿到电梯钥匙
- - Rescue Mr. Fuji from Pokemon Tower|Climb the tower to reach Fuji|Look for the missing Mr. Fuji in Lavender
  - Mr. Fuji rescued, received the Poke Flute|Saved Fuji at the top of the tower|Fuji is back home and safe
  - 去宝可梦塔救富士老人|爬到塔顶找富士|寻找失踪的富士老人
  - 富士老人已救出，得到笛子|在塔顶救下了富士|富士老人平安回家
- - Wake the Snorlax on Route 12|Snorlax blocks the road, play the flute|Clear the sleeping Snorlax
  - Woke Snorlax, Route 12 is open|Snorlax is gone from the bridge|Snorlax dealt with
  - 叫醒12号道路的卡比兽|卡比兽挡路，要吹笛子|赶走睡着的卡比兽
  - 卡比兽已叫醒，道路畅通|桥上的卡比兽走了|卡比兽解决
- - Bring tea to the thirsty Saffron guard|Find a drink for the gate guard|Guard won't let me in, he wants tea
  - Gave tea to the guard, Saffron gates open|Guard drank the tea and lets me through|Tea delivered to the gate guard
  - 给口渴的警卫送茶|找饮料给关口警卫|警卫不让过，得带茶来
  - 茶已给警卫，金黄市可进|警卫喝了茶，放行|送茶给警卫✓
- - Return the Gold Teeth to the Warden|Search the Safari Zone for the Warden's teeth|Warden can't talk, find his dentures
  - Warden got his Gold Teeth back, gave Strength|Returned the teeth to the Warden|Warden's teeth quest finished
  - 把金假牙还给园长|在狩猎地带找园长的假牙|园长说不清话，要找假牙
  - 金假牙已还园长，得到怪力|园长拿回了假牙|假牙任务结束
# Errands that rightly come round again, in the same four lines.
chores:
- [Heal at the Pokemon Center|Go heal the party, Healed at the Pokemon Center|Party fully healed, 去宝可梦中心回复|先回去治疗, 已在宝可梦中心回复|全队治疗完毕]
- [Buy more Potions|Stock up on Potions at the Mart, Bought Potions|Restocked Potions at the Mart, 去商店买伤药|补充伤药, 买了伤药|伤药已补充]
- [Train in the grass|Grind a few levels, Trained a few levels|Finished grinding for now, 在草丛练级|再升几级, 练级完成|升了几级]
# English, then Chinese.
lessons:
- - Ledges are one-way, jump down only|Can't climb back up ledges
  - 台阶只能往下跳|跳下台阶就回不去
- - Press B to leave menus|B backs out of any menu
  - 按B退出菜单|菜单用B键关闭
- - Door mats need one more step down|To exit a house walk down off the mat
  - 出门要在地毯上再按下|站在门垫上向下走才能出去
- - Mash A through long dialogue|Long text needs many A presses
  - 对话要连按A|长对话多按几次A
- - First press only turns me around|A new direction costs one press to turn
  - 第一次按方向键只会转身|换方向要多按一次
- - Don't talk to the same NPC twice|NPCs repeat themselves, move on
  - 不要反复和同一个人说话|路人的话是重复的
- - Run from wild battles when HP is low|Flee wild fights if hurt
  - 血少时遇到野怪就逃跑|残血不要打野战
- - Trainers attack when they see me|Walking into a trainer's sight starts a fight
  - 被训练家看到就会开战|走进视线会触发对战
- - Poison hurts while walking|Cure poison before long walks
  - 中毒后走路会掉血|走远路前先解毒
- - Red roof is the Center and blue roof the Mart|Blue roof = shop and red roof = healing
  - 红屋顶是中心，蓝屋顶是商店|蓝顶商店，红顶回血
- - The battle cursor remembers the last move|Check the cursor before picking a move
  - 战斗光标会停在上次的招式|选招前先看光标
- - Use short button batches near walls|Long sequences overshoot, keep them short
  - 靠墙时少按几步|一次按太多会走过头
places: [Pallet Town|真新镇, Route 1|1号道路, Viridian City|常磐市, Viridian Forest|常磐森林, Pewter City|深灰市, Mt. Moon|月见山, Cerulean City|华蓝市, Route 25|25号道路, Vermilion City|枯叶市, Rock Tunnel|岩山隧道, Lavender Town|紫苑镇, Celadon City|玉虹市, Route 12|12号道路, Safari Zone|狩猎地带]
things: [the exit|出口, the Mart|商店, a ladder|梯子, the Gym|道馆, tall grass|草丛, an item ball|道具球, a Bug Catcher|捕虫少年, a signpost|路牌, the gatehouse|关口, a pond|水池, an old man|老爷爷, a dead end|死路]
facts:
- ["{place}: {thing} is to the {side}|{thing} is on the {side} side of {place}", "{place}：{thing}在{side}边|{place}的{side}侧有{thing}"]
- ["In {place} walk {n} steps {side} to reach {thing}|{place}, {n} tiles {side} = {thing}", "在{place}向{side}走{n}步到{thing}|{place}往{side}{n}格是{thing}"]
- ["Already checked {thing} {side} of {place}, nothing there|Nothing at {thing} {side} of {place}", "{place}{side}面的{thing}已经看过，没东西|{place}{side}面{thing}没有收获"]
- ["Need to go around {thing} in {place}|{place}: pass {thing} on the {side}", "{place}要绕过{thing}|{place}：从{side}边绕开{thing}"]
party: [Bulbasaur|妙蛙种子, Pidgey|波波, Rattata|小拉达, Pikachu|皮卡丘, Geodude|小拳石]
heads:
  place: [Location, 位置]
  goal: [Goal, 目标]
  party: [Party, 队伍]
  lessons: [Lessons, 经验]
  progress: [Progress, 进度]
  map: [Map, 地图]
tags: [["[unverified]", "[verified]"], [（未验证）, （已验证）]]
